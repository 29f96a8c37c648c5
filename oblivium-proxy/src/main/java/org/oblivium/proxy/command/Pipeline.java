package org.oblivium.proxy.command;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.round.Lease;

/**
 * One connection's commands in order of arrival. From the front: those that have run and wait to be answered, those
 * that are planned and wait to run, and those that have not been looked at.
 */
final class Pipeline {
    private final Deque<Call> ran = new ArrayDeque<>();
    private final Deque<Call> plannedAgain = new ArrayDeque<>();
    private final Deque<Call> planned = new ArrayDeque<>();
    private final Deque<Call> unplanned = new ArrayDeque<>();
    private long waitingBytes;
    private boolean ended;

    /** The lease of the last command that ran before all its accesses were served. */
    @Nullable
    Lease lastUnpaid;

    /** The lease of the last command that ran and then paid for a second step. */
    @Nullable
    Lease lastSecondFetch;

    /** Whether the last command that ran could have blocked, so that nothing was planned behind it. */
    boolean afterBlocking;

    /** The last command that was planned and holds blocks. */
    @Nullable
    Call lastWithBlocks;

    void add(Call call) {
        unplanned.add(call);
        waitingBytes += call.bytes;
    }

    /** The calls that have run, and the messages among them, in the order in which they must leave. */
    Deque<Call> unanswered() {
        return ran;
    }

    @Nullable
    Call nextToRun() {
        return plannedAgain.isEmpty() ? (planned.isEmpty() ? unplanned.peek() : planned.peek()) : plannedAgain.peek();
    }

    /** The first call that has been planned only once. */
    @Nullable
    Call nextToPlanAgain() {
        return planned.peek();
    }

    void plannedAgain() {
        plannedAgain.add(planned.remove());
    }

    /** Whether a command that has run still has accesses on their way. */
    boolean paying() {
        return lastUnpaid != null && lastUnpaid.waiting();
    }

    /** Whether a command that has run still has the accesses of its second step on their way. */
    boolean payingSecondFetch() {
        return lastSecondFetch != null && lastSecondFetch.waiting();
    }

    /** Forgets the accesses on their way, which an outage may have ended for good. */
    void forgetPayments() {
        lastUnpaid = null;
        lastSecondFetch = null;
    }

    @Nullable
    Call nextToPlan() {
        return unplanned.peek();
    }

    void planned(Call call) {
        if (call == unplanned.peek()) {
            planned.add(unplanned.remove());
        }
    }

    void ran(Call call) {
        planned(call);
        ran.add(plannedAgain.isEmpty() ? planned.remove() : plannedAgain.remove());
        afterBlocking = call.command != null && call.command.has(Flag.BLOCKING);
        lastWithBlocks = call == lastWithBlocks ? null : lastWithBlocks;
        waitingBytes -= call.bytes;
    }

    /** Takes no more commands. */
    void end() {
        ended = true;
    }

    /** Takes no more commands, and drops those behind the one that is running. */
    void endAfterRunning() {
        end();
        Call running = requireNonNull(nextToRun());
        planned(running);
        waiting().skip(1).forEach(Call::drop);
        plannedAgain.clear();
        unplanned.clear();
        planned.clear();
        planned.add(running);
        waitingBytes = running.bytes;
    }

    /** Takes no more commands, and returns those that have not run, which it forgets. */
    List<Call> abandon() {
        end();
        List<Call> dropped = waiting().toList();
        plannedAgain.clear();
        planned.clear();
        unplanned.clear();
        waitingBytes = 0;
        return dropped;
    }

    /** Whether a command that has yet to run holds blocks. */
    boolean holdsBlocks() {
        return Stream.concat(plannedAgain.stream(), planned.stream()).anyMatch(call -> call.lease() != null)
                || (!unplanned.isEmpty() && unplanned.getFirst().lease() != null);
    }

    boolean ended() {
        return ended;
    }

    int size() {
        return ran.size() + plannedAgain.size() + planned.size() + unplanned.size();
    }

    long waitingBytes() {
        return waitingBytes;
    }

    private Stream<Call> waiting() {
        return Stream.of(plannedAgain, planned, unplanned).flatMap(Deque::stream);
    }
}
