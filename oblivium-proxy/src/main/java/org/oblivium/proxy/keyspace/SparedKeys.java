package org.oblivium.proxy.keyspace;

import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The slots of the keys that an attempt has opened, which eviction must spare. Keeping them as a set makes each eviction
 * cost the same, however many keys the command has.
 */
final class SparedKeys {
    private record Name(Database table, ByteBuffer bytes) {}

    private final List<Key> opened;
    private final Set<Name> names = new HashSet<>();
    private final IdentityHashMap<Database, BitSet> slots = new IdentityHashMap<>();
    private int seen;

    /** {@code opened} is the attempt's live list. */
    SparedKeys(List<Key> opened) {
        this.opened = opened;
    }

    /** Takes in the keys that have been opened since the last call. */
    void catchUp() {
        for (; seen < opened.size(); seen++) {
            Key key = opened.get(seen);
            names.add(new Name(key.table(), ByteBuffer.wrap(key.name())));
            int slot = key.findSlot();
            if (slot != Database.NO_SLOT) {
                in(key.table()).set(slot);
            }
        }
    }

    /** Follows a change to the directory. {@code entry} is what the slot now holds. */
    void changed(Database table, int slot, @Nullable Entry entry) {
        in(table).set(slot, entry != null && names.contains(new Name(table, ByteBuffer.wrap(entry.name()))));
    }

    /** The spared slots of one database. */
    BitSet in(Database table) {
        return slots.computeIfAbsent(table, unused -> new BitSet());
    }
}
