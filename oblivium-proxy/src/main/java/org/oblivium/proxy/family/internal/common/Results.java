package org.oblivium.proxy.family.internal.common;

import java.util.function.Consumer;
import org.oblivium.proxy.command.Invocation;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.internal.HeapBytes;
import org.oblivium.proxy.keyspace.Key;

/** What many commands end with: storing a result under a key, and paying for the memory of a reply. */
public final class Results {
    private static final int LISTED_BYTES = 32;

    private Results() {}

    /** Replaces whatever the key holds. If {@code filling} adds nothing, the key is left deleted. */
    public static void store(Invocation call, Key key, char eventClass, String event, Consumer<Key> filling) {
        boolean existed = key.exists();
        key.rebuild(() -> filling.accept(key));
        if (key.exists()) {
            call.announce(eventClass, event, key);
        } else if (existed) {
            call.announce('g', "del", key);
        }
    }

    /** Charges a name that goes into a reply, and returns it. */
    public static byte[] listed(Invocation call, byte[] name) {
        call.allowance().use((long) LISTED_BYTES + name.length);
        return name;
    }

    /** Charges a part of a reply that has been made, and returns it. */
    public static Reply charged(Invocation call, Reply part) {
        call.allowance().use(HeapBytes.of(part));
        return part;
    }
}
