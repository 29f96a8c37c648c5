package org.oblivium.scheme.sqoram;

import org.jspecify.annotations.Nullable;
import org.oblivium.spi.ObjectId;

/**
 * One filling of a generation: the blocks of 2^level consecutive flushes, sorted by address. Run {@code number} holds
 * those from flush {@code number * 2^level} on. In the last level, a run is one pass over the whole array.
 */
record Run(int level, long number) {
    /**
     * The run that is being written to a level at a flush, or null if nothing has got that far yet. Level 0 starts at
     * once, and each other level when both generations of the first buffer above it are full.
     */
    static @Nullable Run writtenAt(int level, long flush) {
        return flush < start(level) ? null : new Run(level, (flush - start(level)) >> level);
    }

    /** Level prediction: the deepest complete run that took in what flush {@code flush} wrote. */
    static Run holding(long flush, long flushes, int lastLevel) {
        int level = 0;
        while (level < lastLevel && new Run(level + 1, flush >> (level + 1)).end() <= flushes) {
            level++;
        }
        return new Run(level, flush >> level);
    }

    private static long start(int level) {
        return (2L << level) - 2;
    }

    int buckets() {
        return 1 << level;
    }

    /** The count of flushes at which the run is complete. */
    long end() {
        return start(level) + ((number + 1) << level);
    }

    /** The bucket that a flush writes. */
    int bucketAt(long flush) {
        return (int) (flush - end() + buckets());
    }

    /** Which of the level's two buffers holds the run. They take turns as write buffer and merge buffer. */
    int buffer() {
        return (int) (number >> 1) & 1;
    }

    int generation() {
        return (int) number & 1;
    }

    /** One of the two runs of the level above that are merged into this one. Generation 1 is the newer. */
    Run source(int generation) {
        return new Run(level - 1, 2 * number + generation);
    }

    /** A run writes each of its slots once, so its number can serve as their version. */
    ObjectId object(long slot) {
        return ObjectId.fixed(slot, number + 1);
    }
}
