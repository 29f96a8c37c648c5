package org.oblivium.proxy.command;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.random.RandomGenerator;
import org.oblivium.proxy.keyspace.internal.Allowance;

/**
 * One command's random numbers. Every attempt draws the same ones, or a command such as {@code SPOP} would pick other
 * blocks each time and never find them in memory.
 */
final class ReplayableRandom implements RandomGenerator {
    private final RandomGenerator source;
    private final LongArrayList drawn = new LongArrayList();
    private int next;
    private Allowance allowance;

    ReplayableRandom(RandomGenerator source, Allowance allowance) {
        this.allowance = allowance;
        this.source = source;
    }

    void rewind(Allowance newAllowance) {
        allowance = newAllowance;
        next = 0;
    }

    @Override
    public long nextLong() {
        allowance.keep(Long.BYTES);
        if (next == drawn.size()) {
            drawn.add(source.nextLong());
        }
        return drawn.getLong(next++);
    }
}
