package org.oblivium.proxy.command;

import org.oblivium.proxy.internal.MemoryBudget;
import org.oblivium.proxy.internal.MemoryBudget.Account;
import org.oblivium.proxy.internal.MemoryBudget.Use;

/** What one session holds of the memory budget. Its owners change the counts, and {@link #recount} reports them. */
final class SessionMemory {
    /** The heap that a relayed command takes besides its words. */
    private static final int COMMAND_BYTES = 256;

    /** For its subscriptions and watches. */
    long namesBytes;

    /** For the keys that its blocked command waits for. */
    long blockedBytes;

    /** For its replies that wait for a commit. */
    long replyBytes;

    private final Session session;
    private final Account kept;
    private final Account replies;
    private final Account relayed;
    private boolean closed;

    SessionMemory(Session session, MemoryBudget budget) {
        this.session = session;
        kept = budget.open(Use.KEPT);
        replies = budget.open(Use.REPLIES);
        relayed = budget.open(Use.SUBMITTED);
    }

    void recount() {
        if (closed) {
            return;
        }
        Queued queued = session.queued();
        kept.set(namesBytes + blockedBytes + session.name().length() + (queued == null ? 0 : queued.heapBytes()));
        replies.set(replyBytes);
        if (session.connection.relayed()) {
            // The socket that pays for these may be in another process.
            relayed.set(session.pipeline.waitingBytes() + (long) COMMAND_BYTES * session.pipeline.size());
        }
    }

    /** Whether the session may have this much more kept for it. */
    boolean mayKeep(long bytes) {
        recount();
        return kept.mayKeep(bytes);
    }

    void close() {
        closed = true;
        kept.set(0);
        replies.set(0);
        relayed.set(0);
    }
}
