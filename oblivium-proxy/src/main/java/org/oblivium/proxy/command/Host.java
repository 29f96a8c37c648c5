package org.oblivium.proxy.command;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** What commands need of the process around them. */
public interface Host {
    /** The port that clients connect to. */
    int port();

    /** Whether a key belongs here, and not on another shard. */
    default boolean owns(byte[] key) {
        return true;
    }

    /** Whether a client that looks idle here may be busy on another shard. */
    default boolean sharded() {
        return false;
    }

    default long pid() {
        return ProcessHandle.current().pid();
    }

    /** Runs a sub-command of {@code OBLIVIUM}. The result must complete on the command thread. */
    default CompletableFuture<Reply> operate(String name, List<String> words) {
        throw new UnsupportedOperationException();
    }

    /** Whether only this machine can connect. */
    boolean loopbackOnly();

    /** Every setting that clients may see. */
    Map<String, String> settings();

    /** The fields of {@code INFO oblivium} that come from the scheme, the rounds and the store. */
    Map<String, String> status();

    /** The ACL file, if there is one. */
    default Optional<Users.Storage> userStorage() {
        return Optional.empty();
    }

    /** Sets users up as the settings and the ACL file say now. It throws a {@code SettingException} if they cannot be. */
    default void configure(Users users) {}

    /** Starts a clean shutdown, and returns at once. */
    void shutDown();
}
