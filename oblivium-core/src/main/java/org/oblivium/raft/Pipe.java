package org.oblivium.raft;

/** One end of an ordered, two-way stream of messages between nodes. Any thread may use it, and no method blocks. */
public interface Pipe {
    /** Does nothing once the pipe has closed. */
    void send(byte[] message);

    /** Closes the pipe after what was sent. The far end hears the cause. */
    void close(String cause);

    /** Hears what arrives, on a thread of the transport's. */
    interface Listener {
        void received(byte[] message);

        /** Comes once, whichever end closed. The cause completes a sentence that starts with the peer's name. */
        void closed(String cause);
    }
}
