package org.oblivium.raft;

import org.oblivium.raft.internal.Mismatch;

/** One end of an ordered, two-way stream of messages between nodes. Any thread may use it, and no method blocks. */
public interface Pipe {
    /** Sends a message. It does nothing once the pipe has closed. */
    void send(byte[] message);

    /** Closes the pipe once the earlier messages have been sent. The listener at the far end is given the cause. */
    void close(String cause);

    /** Receives a pipe's messages and its end, on a thread of the transport. */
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
