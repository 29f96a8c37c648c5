package org.oblivium.proxy.command;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.internal.MemoryBudget;
import org.oblivium.proxy.internal.MemoryBudget.Use;
import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.proxy.keyspace.internal.Allowance;

/**
 * Decides how much memory each attempt at a command may take, and which commands wait for more.
 *
 * <p>An attempt gets what is free, less an eighth of the budget that is left for small commands. If that is too little,
 * it is undone and joins a line. Only the first in the line may then take much. It is tried again whenever the room has
 * doubled, and a last time when waiting can gain nothing more. Small commands pass the line.
 */
final class MemoryAdmission {
    private static final long SMALL_BYTES = 256 << 10;
    private static final int SMALL_BLOCKS = 16;

    /** This is longer than sockets wait before they close a client that does not read. */
    private static final long TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(8);

    /** Heap that an access takes besides its block. */
    private static final int ACCESS_OVERHEAD_BYTES = 256;

    private final MemoryBudget budget;
    private final long pipelineBytes;
    private final Set<Call> queue = new LinkedHashSet<>();
    private long smallBytes = SMALL_BYTES;
    private @Nullable KeyspaceMemory tenant;
    private long maxAccesses;
    private long bestRoom;
    private long lastProgress;

    /** Whether the attempt that was last admitted is to be refused if it runs out. */
    private boolean lastChance;

    MemoryAdmission(MemoryBudget budget, long pipelineBytes) {
        this.budget = budget;
        this.pipelineBytes = pipelineBytes;
    }

    /** Charges the budget for this keyspace in place of the last one. */
    void use(@Nullable Keyspace keyspace) {
        if (tenant != null) {
            budget.remove(tenant);
        }
        tenant = keyspace == null ? null : new KeyspaceMemory(keyspace);
        if (tenant != null) {
            budget.add(tenant);
        }
        fit(keyspace);
    }

    /** Works the limits out again from the budget's capacity. */
    void fit(@Nullable Keyspace keyspace) {
        if (keyspace != null) {
            int blockSize = keyspace.blocks().geometry().blockSize();
            long share = budget.capacity() / 4;
            maxAccesses = Math.max(1, Math.min(pipelineBytes, share) / (blockSize + ACCESS_OVERHEAD_BYTES));
            smallBytes = Math.max(SMALL_BYTES, Math.min(share, (long) SMALL_BLOCKS * blockSize));
            keyspace.setRoom(budget.residentRoom());
        }
    }

    /** The bound on the accesses that are under way. */
    long maxAccesses() {
        return maxAccesses;
    }

    /** Whether the accesses under way have reached {@link #maxAccesses}. */
    boolean accessesFull(Keyspace keyspace) {
        return keyspace.blocks().heldAccesses() >= maxAccesses;
    }

    /** Asks for a commit in order to free memory: an attempt that was undone leaves records for the journal until then. */
    static void requestCommit(Keyspace keyspace) {
        keyspace.blocks().afterCommit(() -> {});
    }

    boolean anyWaiting() {
        return !queue.isEmpty() || budget.free() <= 0;
    }

    /**
     * The allowance for the call's next attempt, or null if it must wait.
     *
     * @param urgent whether all other commands wait for this one
     */
    @Nullable
    Allowance admit(Call call, boolean urgent) {
        long free = budget.free();
        if (free <= 0 && budget.commitsWillFree() && mustWaitAnyway(call)) {
            return null;
        }
        if (!urgent && !queue.isEmpty() && queue.iterator().next() != call) {
            lastChance = false;
            return queue.contains(call) ? null : new Allowance(smallBytes);
        }
        long room = Math.max(smallBytes, free - budget.capacity() / 8);
        lastChance = !worthWaiting() || (call.wantedBytes > 0 && timedOut(room));
        return room >= call.wantedBytes || lastChance ? new Allowance(room) : null;
    }

    /** Whether to keep a command that another node has sent. Its socket cannot be held back from here. */
    boolean takes(byte[][] words) {
        long bytes = Queued.bytes(words);
        return bytes <= smallBytes || budget.used(Use.SUBMITTED) + bytes <= budget.capacity() / 4 * 3;
    }

    /** The allowance for a trial run, which only saves a round and so gets what is to spare. */
    Allowance forPlan() {
        long spare = queue.isEmpty() ? budget.free() - budget.capacity() / 2 : 0;
        return new Allowance(Math.max(0, Math.min(spare, budget.capacity() / 4)));
    }

    /** Takes an attempt that has run out. It returns the call's error, or null if the call has joined the line. */
    @Nullable
    Reply ranOut(Call call, Allowance spent) {
        if (spent.wanted() > Math.max(smallBytes, budget.capacity() / 8 * 7 - call.bytes)) {
            return Reply.error(budget.refusal("the command needs more memory than the proxy has, and changed nothing"));
        } else if (lastChance) {
            return Reply.error(budget.refusal("the command needs more memory than is free, and changed nothing"));
        }
        call.wantedBytes = Math.max(spent.wanted(), 2 * spent.room());
        if (queue.add(call) && queue.size() == 1) {
            startWaiting();
        }
        return null;
    }

    /** Takes an attempt that had enough. The call keeps any place in the line, for when its blocks have arrived. */
    void fitted(Call call) {
        call.wantedBytes = Math.min(call.wantedBytes, 1);
    }

    /** Takes the call out of the line, if it is in it. */
    void leave(Call call) {
        if (call.wantedBytes > 0) {
            if (queue.iterator().next() == call) {
                startWaiting();
            }
            queue.remove(call);
            call.wantedBytes = 0;
        }
    }

    /** A command that needs no commit, such as {@code PING}, is answered even while the store is down. */
    private static boolean mustWaitAnyway(Call call) {
        return call.lease() != null || !call.session.pipeline.unanswered().isEmpty() || call.usesKeyspace();
    }

    private boolean worthWaiting() {
        return budget.commitsWillFree() || budget.used(Use.BUFFERS) > budget.capacity() / 16;
    }

    private boolean timedOut(long room) {
        if (room > bestRoom) {
            bestRoom = room;
            lastProgress = System.nanoTime();
        }
        return System.nanoTime() - lastProgress > TIMEOUT_NANOS;
    }

    private void startWaiting() {
        bestRoom = 0;
        lastProgress = System.nanoTime();
    }
}
