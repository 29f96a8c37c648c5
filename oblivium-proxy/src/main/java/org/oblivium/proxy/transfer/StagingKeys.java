package org.oblivium.proxy.transfer;

import io.lettuce.core.cluster.SlotHash;
import java.util.Arrays;
import org.oblivium.proxy.text.Text;

/**
 * The keys where a value that is copied in pieces grows, so that its own key is whole or absent. There is one for each
 * hash slot, because a router renames a key only within its slot.
 */
final class StagingKeys {
    static final String PREFIX = "oblivium:transfer:partial:";

    private static final byte[] PREFIX_BYTES = Text.bytes(PREFIX);
    private static final int[] TAG_OF_SLOT = tags();

    private StagingKeys() {}

    static byte[] of(byte[] key) {
        return Text.bytes(PREFIX + "{" + TAG_OF_SLOT[SlotHash.getSlot(key)] + "}");
    }

    static boolean includes(byte[] name) {
        return Arrays.mismatch(name, PREFIX_BYTES) == PREFIX_BYTES.length && Arrays.equals(name, of(name));
    }

    private static int[] tags() {
        int[] tags = new int[SlotHash.SLOT_COUNT];
        for (int tag = 1, found = 0; found < tags.length; tag++) {
            int slot = SlotHash.getSlot(Integer.toString(tag));
            if (tags[slot] == 0) {
                tags[slot] = tag;
                found++;
            }
        }
        return tags;
    }
}
