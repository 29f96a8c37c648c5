package org.oblivium.scheme.treebeard;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.oblivium.spi.BytesTable;
import org.oblivium.spi.LongTable;
import org.oblivium.spi.Randomness;
import org.oblivium.spi.Tables;

/**
 * What the proxy knows about each bucket: its version, which block went into which slot, and which slots have been read
 * since. The first two change only at a rewrite, so a read journals one word. A block whose slot was read has left.
 */
final class Buckets {
    private static final int RESIDENT_BYTES = Short.BYTES + 2 * Integer.BYTES;

    /** A block in a bucket. */
    record Resident(int slot, int block, int path) {}

    private final int slots;
    private final int words;
    /** The version and then the residents. An absent entry is an empty bucket, as formatted. */
    private final BytesTable layouts;

    private final LongTable readMasks;

    Buckets(int slots, Tables tables) {
        this.slots = slots;
        words = maskWords(slots);
        layouts = tables.bytes("bucket-layouts");
        readMasks = tables.longs("bucket-reads");
    }

    static int maskWords(int slots) {
        return (slots + Long.SIZE - 1) / Long.SIZE;
    }

    long version(int bucket) {
        byte[] layout = layouts.get(bucket);
        return layout == null ? 0 : ByteBuffer.wrap(layout).getLong();
    }

    List<Resident> residents(int bucket) {
        byte[] layout = layouts.get(bucket);
        if (layout == null) {
            return List.of();
        }
        List<Resident> residents = new ArrayList<>(layout.length / RESIDENT_BYTES);
        for (ByteBuffer in = ByteBuffer.wrap(layout).position(Long.BYTES); in.hasRemaining(); ) {
            Resident resident = new Resident(in.getShort(), in.getInt(), in.getInt());
            if (!isRead(bucket, resident.slot())) {
                residents.add(resident);
            }
        }
        return residents;
    }

    int slotsRead(int bucket) {
        int count = 0;
        for (int word = 0; word < words; word++) {
            count += Long.bitCount(readMasks.get(bucket * words + word));
        }
        return count;
    }

    void markRead(int bucket, int slot) {
        int index = bucket * words + slot / Long.SIZE;
        readMasks.set(index, readMasks.get(index) | bit(slot));
    }

    /** Picks {@code count} distinct slots uniformly from those that are unread and hold none of the residents. */
    int[] drawDummies(int bucket, List<Resident> residents, int count, Randomness random) {
        long[] taken = new long[words];
        Arrays.setAll(taken, word -> readMasks.get(bucket * words + word));
        residents.forEach(resident -> taken[resident.slot() / Long.SIZE] |= bit(resident.slot()));
        if (slotsRead(bucket) + residents.size() + count > slots) {
            throw new IllegalStateException("a bucket has run out of dummies");
        }
        return drawFree(taken, count, random);
    }

    /** Picks a uniformly random slot for each of {@code count} blocks in a new version of a bucket. */
    int[] drawSlots(int count, Randomness random) {
        return drawFree(new long[words], count, random);
    }

    void rewrite(int bucket, long version, List<Resident> residents) {
        ByteBuffer out = ByteBuffer.allocate(Long.BYTES + residents.size() * RESIDENT_BYTES);
        out.putLong(version);
        for (Resident resident : residents) {
            out.putShort((short) resident.slot()).putInt(resident.block()).putInt(resident.path());
        }
        layouts.put(bucket, out.array());
        for (int word = 0; word < words; word++) {
            readMasks.set(bucket * words + word, 0);
        }
    }

    private int[] drawFree(long[] taken, int count, Randomness random) {
        int[] drawn = new int[count];
        for (int found = 0; found < count; ) {
            int slot = random.nextInt(slots);
            if ((taken[slot / Long.SIZE] & bit(slot)) == 0) {
                taken[slot / Long.SIZE] |= bit(slot);
                drawn[found++] = slot;
            }
        }
        return drawn;
    }

    private boolean isRead(int bucket, int slot) {
        return (readMasks.get(bucket * words + slot / Long.SIZE) & bit(slot)) != 0;
    }

    private static long bit(int slot) {
        return 1L << (slot % Long.SIZE);
    }
}
