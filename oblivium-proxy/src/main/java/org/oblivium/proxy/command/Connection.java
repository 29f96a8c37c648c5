package org.oblivium.proxy.command;

import org.oblivium.proxy.internal.MemoryBudget;

/** A client's socket, as commands see it. After it has closed, every method does nothing. */
public interface Connection {

    /** Adds a reply or a message to the output. */
    void send(Reply reply, int protocol);

    /** Gives the next command its reply. The protocol is 0 if the client asked for none. */
    default void answer(Reply reply, int protocol) {
        if (protocol != 0) {
            send(reply, protocol);
        }
    }

    /** Whether the client is on another node, which will send unanswered commands again if this one fails. */
    default boolean relayed() {
        return false;
    }

    /**
     * Tells a relayed connection that its next command has been applied and will be in the next commit, so that it can
     * add a receipt to that commit. The reply itself comes later, through {@link #answer}.
     */
    default void ran(Reply reply, int protocol, boolean wrote) {}

    /** The node that the client connected to. */
    default Host host(Host own) {
        return own;
    }

    /**
     * Says that no more commands of this client will be answered, so that the memory charged for them can be released.
     */
    default void forget() {}

    /** The budget of the process that has the client's socket. */
    default MemoryBudget budget() {
        return MemoryBudget.unlimited();
    }

    void flush();

    /** Stops or resumes reading. */
    void pause(boolean paused);

    /** Closes once the output has gone out. */
    void finish();

    /** Closes at once. */
    void abort();

    /** As {@code ip:port}. */
    String remoteAddress();

    String localAddress();

    /** The output that the client has yet to take. */
    long unsentBytes();
}
