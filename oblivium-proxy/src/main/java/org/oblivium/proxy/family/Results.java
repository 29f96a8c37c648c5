package org.oblivium.proxy.family;

import java.util.function.Consumer;
import org.oblivium.proxy.command.Invocation;
import org.oblivium.proxy.keyspace.Key;

/** The last step of the commands that store a result under a key. */
final class Results {
    private Results() {}

    /** Replaces whatever the key holds. If {@code filling} adds nothing, the key is left deleted. */
    static void store(Invocation call, Key key, char eventClass, String event, Consumer<Key> filling) {
        boolean existed = key.exists();
        key.rebuild(() -> filling.accept(key));
        if (key.exists()) {
            call.announce(eventClass, event, key);
        } else if (existed) {
            call.announce('g', "del", key);
        }
    }
}
