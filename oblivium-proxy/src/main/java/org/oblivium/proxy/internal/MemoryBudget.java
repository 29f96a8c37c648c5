package org.oblivium.proxy.internal;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;

/**
 * The memory of one process that clients can make grow. Only the command thread may use it, unless a method says
 * otherwise.
 *
 * <p>The heap first pays for its {@link Tenant}s' tables, and what is left is the budget's capacity. The budget only
 * counts. Sockets consult it before they read, and the scheduler before it runs a command. Each use is held to a share of
 * the capacity, so that no one use can leave the others without room.
 */
public final class MemoryBudget {
    /** What the program takes with no data and no clients. */
    private static final long BASE_BYTES = 24 << 20;

    private static final long MIN_FAIR_SHARE = 2 << 10;
    private static final long MAX_FAIR_SHARE = 64 << 10;

    /** What memory is held for. */
    public enum Use {
        /** The objects of connections. */
        CONNECTIONS,
        /** Commands that have yet to arrive whole. */
        ARRIVING,
        /** Commands that have arrived, and have no reply yet. */
        SUBMITTED,
        /** What a client has asked to be kept, for as long as it likes: a transaction, subscriptions and watches. */
        KEPT,
        /** Replies and messages that wait for their commit. */
        REPLIES,
        /** Bytes that their receiver has yet to take. */
        UNSENT,
        /** Bytes of a socket that have yet to be parsed. */
        UNPARSED
    }

    /** Something whose memory is measured, since it is not allocated and freed by any one command. */
    public interface Tenant {
        /** What it holds however little clients do, such as the directory. */
        long residentBytes();

        /** The blocks and journal records that it holds for commands. */
        default long workingBytes() {
            return 0;
        }

        /** The part of those that only a command's next attempt can free. */
        default long pinnedBytes() {
            return 0;
        }
    }

    private final Executor commandThread;
    private final LongSupplier nanoClock;
    private final long limit;
    private final long minCapacity;
    private final long maxCapacity;
    private final int copies;
    private final long[] used = new long[Use.values().length];
    private final List<Tenant> tenants = new ArrayList<>();
    private final Set<Runnable> waiters = new LinkedHashSet<>();
    private long accounted;
    private long capacity;
    private long resident;
    private int connections;
    private boolean wakeUpDue;
    private long commits;
    private volatile Reading reading = new Reading(0, 0, 0);
    private long refusals;

    /** The budget at one moment. {@code refusals} counts the commands that were refused for want of memory so far. */
    public record Reading(long capacity, long used, long refusals) {}

    /**
     * Creates a budget. A quarter of the heap is left to the collector, and to what the estimates miss.
     *
     * @param maxCapacity a bound of the operator's, or 0 for none
     * @param replicated whether Raft or a relay holds a second copy of everything
     */
    public MemoryBudget(Executor commandThread, long heapBytes, long maxCapacity, boolean replicated) {
        this(commandThread, System::nanoTime, heapBytes, maxCapacity, replicated);
    }

    /** Creates a budget whose waits are timed by this clock. */
    public MemoryBudget(
            Executor commandThread, LongSupplier nanoClock, long heapBytes, long maxCapacity, boolean replicated) {
        this.commandThread = commandThread;
        this.nanoClock = nanoClock;
        this.maxCapacity = maxCapacity == 0 ? Long.MAX_VALUE : maxCapacity;
        copies = replicated ? 2 : 1;
        limit = Math.max(heapBytes / 2, heapBytes / 4 * 3 - BASE_BYTES) / copies;
        minCapacity = heapBytes / 16;
        measure();
    }

    /** A budget that never runs low, for a server that has no sockets. */
    public static MemoryBudget unlimited() {
        return new MemoryBudget(Runnable::run, 1L << 50, 0, false);
    }

    /** The clock that times every wait for memory. */
    public long nanoTime() {
        return nanoClock.getAsLong();
    }

    /** Opens an account, which holds nothing yet. */
    public Account open(Use use) {
        return new Account(use);
    }

    public void add(Tenant tenant) {
        tenants.add(tenant);
        measure();
    }

    public void remove(Tenant tenant) {
        tenants.remove(tenant);
        measure();
    }

    /** What a tenant should report for bytes that exist only once, even where the state has two copies. */
    public long unreplicated(long bytes) {
        return bytes / copies;
    }

    /** Works the capacity out again. Call it about ten times a second. */
    public void measure() {
        resident = 0;
        tenants.forEach(tenant -> resident += tenant.residentBytes());
        capacity = Math.min(maxCapacity, Math.max(minCapacity, limit - resident));
        reading = new Reading(capacity, capacity - free(), refusals);
    }

    /** Tells the budget that a commit has let go of blocks. */
    public void committed() {
        commits++;
        measure();
        wakeUp();
    }

    /** How many commits there have been, which shows whether memory is still being freed. */
    public long commits() {
        return commits;
    }

    /** The budget as it was last measured. Any thread may ask. */
    public Reading reading() {
        return reading;
    }

    public long capacity() {
        return capacity;
    }

    /** How much the tenants' tables may still grow. At that size, the budget is down to its least capacity. */
    public long residentRoom() {
        return limit + minCapacity / copies - resident;
    }

    /**
     * The bytes that are not in use. The result is negative if estimates were too low, or if the capacity has shrunk.
     */
    public long free() {
        long free = capacity - accounted;
        for (int i = 0; i < tenants.size(); i++) {
            free -= tenants.get(i).workingBytes();
        }
        return free;
    }

    @SuppressWarnings("EnumOrdinal")
    public long used(Use use) {
        return used[use.ordinal()];
    }

    /** What the sockets' buffers hold, in both directions. */
    public long buffered() {
        return used(Use.UNSENT) + used(Use.UNPARSED);
    }

    /** Whether the next commits will free an amount that is worth waiting for, whatever clients do. */
    public boolean commitsWillFree() {
        long bytes = used(Use.REPLIES);
        for (Tenant tenant : tenants) {
            bytes += tenant.workingBytes() - tenant.pinnedBytes();
        }
        return bytes > capacity / 16;
    }

    /** What each client may have of a use whatever others hold, so that small commands are always served. */
    public long fairShare() {
        return Math.max(MIN_FAIR_SHARE, Math.min(MAX_FAIR_SHARE, capacity / 16 / Math.max(1, connections)));
    }

    public void countConnections(int change) {
        connections += change;
    }

    /** The error for a command that is refused for want of memory. It is counted as one. */
    public String refusal(String what) {
        refusals++;
        return "OOM " + what + " (memory-budget)";
    }

    /** Runs the action once, soon after memory has next been freed. */
    public void whenFreed(Runnable action) {
        waiters.add(action);
    }

    public boolean hasWaiters() {
        return !waiters.isEmpty();
    }

    private void wakeUp() {
        if (!wakeUpDue && !waiters.isEmpty()) {
            wakeUpDue = true;
            commandThread.execute(() -> {
                List<Runnable> woken = List.copyOf(waiters);
                waiters.clear();
                wakeUpDue = false;
                woken.forEach(Runnable::run);
            });
        }
    }

    /** What one holder has for one use. Set it to 0 when the holder goes. */
    public final class Account {
        private final Use use;
        private long bytes;

        private Account(Use use) {
            this.use = use;
        }

        public long bytes() {
            return bytes;
        }

        public void set(long total) {
            add(total - bytes);
        }

        @SuppressWarnings("EnumOrdinal")
        public void add(long change) {
            bytes += change;
            used[use.ordinal()] += change;
            accounted += change;
            if (change < 0) {
                wakeUp();
            }
        }

        /** Whether a client may have this much more kept. All clients together may keep a third of the capacity. */
        public boolean mayKeep(long more) {
            return bytes + more <= fairShare() || used(Use.KEPT) + more <= capacity / 3;
        }
    }
}
