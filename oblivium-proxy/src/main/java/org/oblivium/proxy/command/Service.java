package org.oblivium.proxy.command;

import org.jspecify.annotations.Nullable;

/** Where a listener sends its clients' commands. Only the command thread may use it. */
public interface Service {
    /** A new client's way in, or null if there are too many. */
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

        /** Answers with an error in its turn, in place of a command. */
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
