package org.oblivium.scheme.pancake;

import java.util.Arrays;
import org.oblivium.spi.IntTable;
import org.oblivium.spi.LongTable;
import org.oblivium.spi.Tables;

/** The sliding window: a journaled ring of the latest accesses, and their histogram, which follows from it. */
final class Window {
    private static final int SEEN = 0;

    private final int length;
    private final IntTable ring;
    private final LongTable progress;
    private final int[] counts;

    Window(int blocks, int length, Tables tables) {
        this.length = length;
        ring = tables.ints("window");
        progress = tables.longs("window-progress");
        counts = new int[blocks];
        for (int i = 0; i < size(); i++) {
            counts[ring.get(i)]++;
        }
    }

    /** The accesses since the window was last cleared, including those that have slid out of it. */
    long seen() {
        return progress.get(SEEN);
    }

    int size() {
        return (int) Math.min(seen(), length);
    }

    int count(int block) {
        return counts[block];
    }

    void add(int[] blocks) {
        long seen = seen();
        for (int block : blocks) {
            int place = (int) (seen % length);
            if (seen >= length) {
                counts[ring.get(place)]--;
            }
            ring.set(place, block);
            counts[block]++;
            seen++;
        }
        progress.set(SEEN, seen);
    }

    void clear() {
        progress.set(SEEN, 0);
        Arrays.fill(counts, 0);
    }
}
