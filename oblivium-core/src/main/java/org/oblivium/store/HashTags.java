package org.oblivium.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.cluster.SlotHash;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Divides labels among a fixed number of keys by their first two bytes, so the division tells the store nothing new.
 * Tag {@code i} of {@code n} lies in the i-th n-th of the slots, and masters with equal shares of slots get equal loads.
 */
final class HashTags {
    private final byte[][] keys;

    HashTags(String namespace, int count) {
        keys = new byte[count][];
        for (int word = 0, named = 0; named < count; word++) {
            int tag = SlotHash.getSlot(Integer.toString(word)) * count / SlotHash.SLOT_COUNT;
            if (keys[tag] == null) {
                keys[tag] = (namespace + ":{" + word + "}:" + tag + "/" + count).getBytes(UTF_8);
                named++;
            }
        }
    }

    int count() {
        return keys.length;
    }

    byte[] key(int tag) {
        return keys[tag];
    }

    int slot(int tag) {
        return SlotHash.getSlot(keys[tag]);
    }

    /**
     * For each tag, the positions of its labels, in their order. A receipt of a {@link SteppingStore} goes with the
     * label that follows it, whose earlier result it holds, so that one fence covers both.
     */
    List<IntList> divide(byte[] labels) {
        List<IntList> shares =
                Stream.<IntList>generate(IntArrayList::new).limit(keys.length).toList();
        ByteBuffer bits = ByteBuffer.wrap(labels);
        int count = labels.length / Store.LABEL_BYTES;
        for (int i = 0, placed = 0; i < count; i++) {
            char first = bits.getChar(i * Store.LABEL_BYTES);
            if (first == 0 && i + 1 < count && SteppingStore.isReceipt(Batch.label(labels, i))) {
                continue;
            }
            while (placed <= i) {
                shares.get((first * keys.length) >>> Character.SIZE).add(placed++);
            }
        }
        return shares;
    }

    /** The positions from {@code first} up to {@code end}. */
    static IntList positions(int first, int end) {
        return IntArrayList.toList(IntStream.range(first, end));
    }

    /** The items at these positions, out of items of one length laid end to end. */
    static byte[] pick(byte[] items, int itemBytes, IntList positions) {
        byte[] picked = new byte[positions.size() * itemBytes];
        for (int i = 0; i < positions.size(); i++) {
            System.arraycopy(items, positions.getInt(i) * itemBytes, picked, i * itemBytes, itemBytes);
        }
        return picked;
    }
}
