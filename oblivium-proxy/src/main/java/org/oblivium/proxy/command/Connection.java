package org.oblivium.proxy.command;

/** A client's socket, as commands see it. After it has closed, every method does nothing. */
public interface Connection {
    /** Adds a reply to the output. */
    void send(Reply reply, int protocol);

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
