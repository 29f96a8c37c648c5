package org.oblivium.proxy.command;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * One connection's commands in order of arrival. From the front: those that have run and wait to be answered, those
 * that are planned and wait to run, and those that have not been looked at.
 */
final class Pipeline {
    private @Nullable Call unanswered;
    private @Nullable Call waiting;
    private @Nullable Call unplanned;
    private @Nullable Call last;
    private int size;
    private long waitingBytes;
    private boolean ended;

    void add(Call call) {
        if (last != null) {
            last.next = call;
        }
        last = call;
        unanswered = unanswered == null ? call : unanswered;
        waiting = waiting == null ? call : waiting;
        unplanned = unplanned == null ? call : unplanned;
        size++;
        waitingBytes += call.bytes;
    }

    @Nullable
    Call firstUnanswered() {
        return unanswered;
    }

    @Nullable
    Call nextToRun() {
        return waiting;
    }

    @Nullable
    Call nextToPlan() {
        return unplanned;
    }

    /** The first call that has run and is not answered, or null. */
    @Nullable
    Call nextToAnswer() {
        return unanswered == waiting ? null : unanswered;
    }

    void planned(Call call) {
        unplanned = call == unplanned ? call.next : unplanned;
    }

    void ran(Call call) {
        planned(call);
        waiting = call.next;
        waitingBytes -= call.bytes;
    }

    void answered(Call call) {
        unanswered = call.next;
        last = unanswered == null ? null : last;
        call.next = null;
        size--;
    }

    /** Takes no more commands. */
    void end() {
        ended = true;
    }

    /** Takes no more commands, and drops those behind the one that is running. */
    void endAfterRunning() {
        end();
        Call running = requireNonNull(waiting);
        for (Call dropped = running.next; dropped != null; dropped = dropped.next) {
            dropped.retire();
            waitingBytes -= dropped.bytes;
            size--;
        }
        running.next = null;
        unplanned = null;
        last = running;
    }

    boolean ended() {
        return ended;
    }

    int size() {
        return size;
    }

    long waitingBytes() {
        return waitingBytes;
    }
}
