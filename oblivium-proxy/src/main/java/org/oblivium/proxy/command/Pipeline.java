package org.oblivium.proxy.command;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.round.Lease;
import org.oblivium.round.internal.Flow;

/**
 * One connection's commands in order of arrival. The oldest have run and wait to be answered. Behind them are those that have been planned, and those that have not been looked at.
 *
 * <p>A command may run before its accesses have been served. It is then said to be <i>paying</i>, and its reply waits.
 */
final class Pipeline {
    private final Deque<Call> ran = new ArrayDeque<>();

    private final Deque<Call> planned = new ArrayDeque<>();
    private final Deque<Call> unplanned = new ArrayDeque<>();
    private Flow flow = new Flow();
    private long waitingBytes;
    private boolean ended;

    /** The lease of the last command that ran before all its accesses were served. */
    @Nullable
    Lease lastUnpaid;

    /** Whether the last command that ran could block, or needed more than a round. Nothing is planned behind either. */
    boolean afterUnplannable;

    /** The commands behind a {@code MULTI} that has been planned and has not run, until its {@code EXEC} is planned. */
    @Nullable
    Queued plannedTransaction;

    /** The last command that was planned and holds blocks. */
    @Nullable
    Call lastWithBlocks;

    Flow flow() {
        return flow;
    }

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
        return planned.isEmpty() ? unplanned.peek() : planned.peek();
    }

    /** Whether a command that has run still has accesses on their way. */
    boolean paying() {
        return lastUnpaid != null && lastUnpaid.waiting();
    }

    /** Stops waiting for the accesses of commands that have run, since after an outage they may never be served. */
    void forgetPayments() {
        flow = new Flow();
        lastUnpaid = null;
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
        ran.add(planned.remove());
        afterUnplannable = call.large || (call.command != null && call.command.has(Flag.BLOCKING));
        plannedTransaction = planned.isEmpty() ? null : plannedTransaction;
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
        unplanned.clear();
        planned.clear();
        planned.add(running);
        waitingBytes = running.bytes;
    }

    /** Takes no more commands, and removes and returns those that have not run. */
    List<Call> abandon() {
        end();
        List<Call> dropped = waiting().toList();
        planned.clear();
        unplanned.clear();
        waitingBytes = 0;
        return dropped;
    }

    /** Whether a command that has yet to run holds blocks. */
    boolean holdsBlocks() {
        return planned.stream().anyMatch(call -> call.lease() != null)
                || (!unplanned.isEmpty() && unplanned.getFirst().lease() != null);
    }

    boolean ended() {
        return ended;
    }

    int size() {
        return ran.size() + planned.size() + unplanned.size();
    }

    long waitingBytes() {
        return waitingBytes;
    }

    private Stream<Call> waiting() {
        return Stream.of(planned, unplanned).flatMap(Deque::stream);
    }
}
