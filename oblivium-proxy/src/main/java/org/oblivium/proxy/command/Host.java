package org.oblivium.proxy.command;

import java.util.Map;
import java.util.Optional;

/** What commands need of the process around them. */
public interface Host {
    /** The port that clients connect to. */
    int port();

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

    /** Starts a clean shutdown, and returns at once. */
    void shutDown();
}
