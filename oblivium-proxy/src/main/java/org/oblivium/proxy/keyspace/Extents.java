package org.oblivium.proxy.keyspace;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.nio.ByteBuffer;

/** An immutable list of blocks, kept as runs of neighbours so that a large value needs only a small record. */
final class Extents {
    static final Extents NONE = new Extents(new int[0]);

    /** Pairs of a first block and a count. */
    private final int[] runs;

    private Extents(int[] runs) {
        this.runs = runs;
    }

    static Extents read(ByteBuffer in) {
        int[] runs = new int[2 * in.getInt()];
        for (int i = 0; i < runs.length; i++) {
            runs[i] = in.getInt();
        }
        return new Extents(runs);
    }

    void write(ByteBuffer out) {
        out.putInt(runs.length / 2);
        for (int number : runs) {
            out.putInt(number);
        }
    }

    int encodedBytes() {
        return Integer.BYTES * (1 + runs.length);
    }

    int size() {
        int size = 0;
        for (int i = 1; i < runs.length; i += 2) {
            size += runs[i];
        }
        return size;
    }

    int first() {
        return runs[0];
    }

    /** The blocks at positions {@code from} up to, but not including, {@code to}. */
    int[] slice(int from, int to) {
        int[] blocks = new int[to - from];
        for (int i = 0, start = 0; start < to; start += runs[i + 1], i += 2) {
            for (int position = Math.max(from, start); position < Math.min(to, start + runs[i + 1]); position++) {
                blocks[position - from] = runs[i] + position - start;
            }
        }
        return blocks;
    }

    int[] all() {
        return slice(0, size());
    }

    Extents plus(int[] blocks) {
        IntArrayList longer = new IntArrayList(runs);
        for (int block : blocks) {
            int last = longer.size() - 1;
            if (last > 0 && longer.getInt(last - 1) + longer.getInt(last) == block) {
                longer.set(last, longer.getInt(last) + 1);
            } else {
                longer.add(block);
                longer.add(1);
            }
        }
        return new Extents(longer.toIntArray());
    }
}
