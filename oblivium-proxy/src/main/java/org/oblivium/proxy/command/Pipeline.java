package org.oblivium.proxy.command;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One connection's commands in order of arrival. From the front: those that have run and wait to be answered, those
 * that are planned and wait to run, and those that have not been looked at.
 */
final class Pipeline {
    private final Deque<Call> ran = new ArrayDeque<>();
    private final Deque<Call> planned = new ArrayDeque<>();
    private final Deque<Call> unplanned = new ArrayDeque<>();
    private long waitingBytes;
    private boolean ended;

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
        Stream.concat(planned.stream().skip(1), unplanned.stream()).forEach(Call::retire);
        unplanned.clear();
        planned.clear();
        planned.add(running);
        waitingBytes = running.bytes;
    }

    /** Takes no more commands, and returns those that have not run, which it forgets. */
    List<Call> abandon() {
        end();
        List<Call> dropped = Stream.concat(planned.stream(), unplanned.stream()).toList();
        planned.clear();
        unplanned.clear();
        waitingBytes = 0;
        return dropped;
    }

    /** Whether a command that has yet to run holds blocks. */
    boolean holdsBlocks() {
        return planned.stream().anyMatch(call -> call.lease != null)
                || (!unplanned.isEmpty() && unplanned.getFirst().lease != null);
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
}
