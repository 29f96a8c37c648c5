package org.oblivium.proxy.command;

import java.util.ArrayList;
import java.util.List;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.command.internal.KeyRights;

/** A key that a command names, and the {@link KeyRights.Bits} that the user needs to it. */
record KeyUse(byte[] key, int rights) {
    static List<KeyUse> of(Command command, byte[][] words) {
        // The channel of SPUBLISH or SSUBSCRIBE has a key's position for routing, but needs no rights to keys.
        List<byte[]> keys =
                command.has(Flag.PUBSUB) ? List.of() : command.keys().of(words);
        KeyRights rights = command.traits().rights(words);
        List<KeyUse> uses = new ArrayList<>();
        for (byte[] key : keys) {
            uses.add(new KeyUse(key, rights.toKey(uses.size())));
        }
        return uses;
    }
}
