package org.oblivium.raft;

import org.oblivium.raft.internal.Mismatch;

/** One end of an ordered, two-way stream of messages between nodes. Any thread may use it, and no method blocks. */
public interface Pipe {
    /** Does nothing once the pipe has closed. */
    void send(byte[] message);

    /** Closes the pipe after what was sent. The far end hears the cause. */
    void close(String cause);

    /** Hears what arrives, on a thread of the transport's. */
    interface Listener {
        void received(byte[] message);

        /** Called once, whichever end closed the pipe. The cause completes a sentence that starts with the peer's name. */
        void closed(String cause);

        /** Called in place of {@link #closed} if the two nodes' settings disagree, so that dialling again will not help. */
        default void mismatched(Mismatch mismatch, String cause) {
            closed(cause);
        }
    }
}
