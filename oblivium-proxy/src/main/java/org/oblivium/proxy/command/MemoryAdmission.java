package org.oblivium.proxy.command;

import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.internal.MemoryBudget;
import org.oblivium.proxy.internal.MemoryBudget.Use;
import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.proxy.keyspace.internal.Allowance;

/**
 * Decides how much memory each attempt at a command may take, and which commands wait for more.
 *
 * <p>An attempt gets what is free, less an eighth of the budget that is kept for small commands. If that is too little,
 * the attempt is undone and its call joins the {@link MemoryQueue}. Only the call that has the turn there may take much. It is
 * tried again whenever the room has doubled, and a last time when waiting can gain nothing more. Small commands bypass
 * the queue.
 */
final class MemoryAdmission {
    private static final long SMALL_BYTES = 256 << 10;
    private static final int SMALL_BLOCKS = 16;

    /** Heap that an access takes besides its block. */
    private static final int ACCESS_OVERHEAD_BYTES = 256;

    private final MemoryBudget budget;
    private final long pipelineBytes;
    private final MemoryQueue queue;
    private long smallBytes = SMALL_BYTES;
    private @Nullable KeyspaceMemory tenant;
    private long maxAccesses;

    /** The large call that may take the accesses past their bound. */
    private @Nullable Call exceeding;

    /** Whether the last admitted attempt is refused if it runs out of memory, instead of being queued again. */
    private boolean lastChance;

    MemoryAdmission(MemoryBudget budget, long pipelineBytes) {
        this.budget = budget;
        this.pipelineBytes = pipelineBytes;
        queue = new MemoryQueue(budget::nanoTime);
    }

    /** Charges the budget for this keyspace, and no longer for the previous one. */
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

    /** Recomputes the limits from the budget's present capacity. */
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
        return keyspace.blocks().heldAccessesWithinRounds() >= maxAccesses;
    }

    /**
     * Whether the call may ask for more accesses. A small call is not held up by what large ones hold beyond a round each. A
     * large one must fit beside all that is held, except that one which has begun may exceed the bound until it ends.
     */
    boolean hasRoomForAccesses(Call call, Keyspace keyspace) {
        if (!call.exceedsRound(keyspace)) {
            return !accessesFull(keyspace);
        } else if (keyspace.blocks().heldAccesses() < maxAccesses) {
            return true;
        }
        exceeding = exceeding == null && call.fetches() > 0 ? call : exceeding;
        return exceeding == call;
    }

    /** Forgets a call that has a reply, has blocked or has been dropped. */
    void release(Call call) {
        leave(call);
        stopExceeding(call);
    }

    /** Lets another large call exceed the bound. This one has ended, or waits for a call that may need to. */
    void stopExceeding(Call call) {
        exceeding = exceeding == call ? null : exceeding;
    }

    /** Asks for a commit in order to free memory: an attempt that was undone leaves records for the journal until then. */
    static void requestCommit(Keyspace keyspace) {
        keyspace.blocks().afterCommit(() -> {});
    }

    boolean anyWaiting() {
        return !queue.isIdle() || budget.free() <= 0;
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
        MemoryQueue.Place place = queue.placeOf(call);
        if (!urgent && !(place == null ? queue.isIdle() : queue.claimTurn(place))) {
            lastChance = false;
            return place == null ? new Allowance(smallBytes) : null;
        }
        long room = Math.max(smallBytes, free - budget.capacity() / 8);
        lastChance = !worthWaiting() || (place != null && queue.timedOut(place, room));
        return place == null || place.fits(room) || lastChance ? new Allowance(room) : null;
    }

    /**
     * Whether there is room to queue a command that another node has sent. This node cannot pause that client's socket,
     * so it must refuse the command instead.
     */
    boolean takes(byte[][] words) {
        long bytes = Queued.bytes(words);
        return bytes <= smallBytes || budget.used(Use.SUBMITTED) + bytes <= budget.capacity() / 4 * 3;
    }

    /** The allowance for planning a command. Planning only saves a round, so it gets only memory that is to spare. */
    Allowance forPlan() {
        long spare = queue.isIdle() ? budget.free() - budget.capacity() / 2 : 0;
        return new Allowance(Math.max(0, Math.min(spare, budget.capacity() / 4)));
    }

    /**
     * Handles an attempt that has run out of memory. It returns the call's error, or null if the call has been queued.
     */
    @Nullable
    Reply ranOut(Call call, Allowance spent) {
        if (spent.wanted() > Math.max(smallBytes, budget.capacity() / 8 * 7 - call.bytes)) {
            return Reply.error(budget.refusal("the command needs more memory than the proxy has, and changed nothing"));
        } else if (lastChance) {
            return Reply.error(budget.refusal("the command needs more memory than is free, and changed nothing"));
        }
        queue.await(call, Math.max(spent.wanted(), 2 * spent.room()));
        return null;
    }

    /**
     * Handles an attempt that had enough memory. The call keeps its place in the queue, since it may run again when its
     * blocks arrive.
     */
    void fitted(Call call) {
        queue.fitted(call);
    }

    /** Handles a call that waits for something other than memory or its own blocks. */
    void stepAside(Call call) {
        queue.stepAside(call);
    }

    /** Removes the call from the queue, if it is in it. */
    void leave(Call call) {
        queue.leave(call);
    }

    /**
     * Whether the call's reply depends on a commit. Other calls, such as {@code PING}, never wait for a commit to free
     * memory, so that they are answered even while the store is down.
     */
    private static boolean mustWaitAnyway(Call call) {
        return call.lease() != null || !call.session.pipeline.unanswered().isEmpty() || call.usesKeyspace();
    }

    /** Input that has not been parsed does not count, since it may itself be waiting for this call to end. */
    private boolean worthWaiting() {
        return budget.commitsWillFree() || budget.used(Use.UNSENT) > budget.capacity() / 16;
    }
}
