package org.oblivium.proxy.command;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.random.RandomGenerator;

/** One command's random numbers. Each attempt gets the same ones, or it would chase other blocks every time. */
final class Chance implements RandomGenerator {
    private final RandomGenerator source;
    private final LongArrayList drawn = new LongArrayList();
    private int next;

    Chance(RandomGenerator source) {
        this.source = source;
    }

    void rewind() {
        next = 0;
    }

    @Override
    public long nextLong() {
        if (next == drawn.size()) {
            drawn.add(source.nextLong());
        }
        return drawn.getLong(next++);
    }
}
