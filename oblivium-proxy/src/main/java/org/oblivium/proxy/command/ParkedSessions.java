package org.oblivium.proxy.command;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.oblivium.proxy.internal.MemoryBudget;

/**
 * The sessions that wait for something other than their own blocks: the lock, memory, the throttle, or the end of a pause.
 * The reason is not recorded. All are retried in order at each commit and tick, and park again if they still must wait.
 */
final class ParkedSessions {
    private final Set<Session> sessions = new LinkedHashSet<>();
    private final MemoryBudget budget;
    private final Runnable retry;

    /** @param retry is run when memory that a session waits for has been freed */
    ParkedSessions(MemoryBudget budget, Runnable retry) {
        this.budget = budget;
        this.retry = retry;
    }

    void add(Session session) {
        sessions.add(session);
    }

    /** Parks a session, and asks for a retry as soon as memory is freed. */
    void addUntilMemoryIsFreed(Session session) {
        budget.whenFreed(retry);
        sessions.add(session);
    }

    void remove(Session session) {
        sessions.remove(session);
    }

    /** Unparks all sessions, and returns them in the order in which they parked. */
    List<Session> takeAll() {
        if (sessions.isEmpty()) {
            return List.of();
        }
        List<Session> taken = List.copyOf(sessions);
        sessions.clear();
        return taken;
    }
}
