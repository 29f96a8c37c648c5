package org.oblivium.proxy.command;

import org.jspecify.annotations.Nullable;

/** Where a listener sends its clients' commands. Only the command thread may use it. */
public interface Service {
    /** Accepts a client and returns what takes its commands, or returns null if there are too many clients. */
    @Nullable
    Caller admit(Connection connection);

    /** Sends on what has been submitted or answered since the last call. */
    void flush();

    /** Ends every client's input, so that each closes once it has its replies. */
    void endAll();

    /** Whether every command has had its reply. */
    boolean drained();

    /** One client's commands, which are answered in order through its {@link Connection}. */
    interface Caller {
        void submit(byte[][] words);

        /** Queues an error in place of a command, so that it is answered in the connection's order. */
        void reject(String error);

        /** No more commands will come. Those that have arrived still run, as in Redis, and then the connection closes. */
        void end();

        /** Whether the client has yet to give a password. */
        boolean unauthenticated();

        /** Whether the next command may be read. If not, {@link Connection#pause} says when to ask again. */
        default boolean ready() {
            return true;
        }
    }
}
