package org.oblivium.proxy.command;

import org.jspecify.annotations.Nullable;

/** Runs clients' commands on this node, which is how a node without peers serves. */
public record DirectService(Clients clients, Scheduler scheduler) implements Service {
    @Override
    public @Nullable Caller admit(Connection connection) {
        Session session = clients.admit(connection);
        if (session == null) {
            return null;
        }
        return new Caller() {
            @Override
            public void submit(byte[][] words) {
                scheduler.submit(session, words);
            }

            @Override
            public void reject(String error) {
                scheduler.reject(session, Reply.error(error));
            }

            @Override
            public void end() {
                scheduler.end(session);
            }

            @Override
            public boolean unauthenticated() {
                return clients.mustAuthenticate(session);
            }
        };
    }

    @Override
    public void flush() {
        scheduler.flush();
    }

    @Override
    public void endAll() {
        clients.all().forEach(scheduler::end);
    }

    @Override
    public boolean drained() {
        return clients.all().stream().allMatch(session -> session.pipeline.size() == 0);
    }
}
