package org.oblivium.scheme.treebeard;

import java.util.List;
import org.oblivium.spi.Cost;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.SettingException;
import org.oblivium.spi.Settings;
import org.oblivium.spi.StoreNeed;

/**
 * Treebeard's parameters.
 *
 * @param realSlots the paper's Z, the most blocks in a bucket
 * @param dummySlots S, the slots that may be read from a bucket before it must be rewritten
 * @param evictionRate A, the accesses for each evicted path
 * @param stashLimit the stash size, after a round's evictions, above which the alarm stands
 * @param roundAccesses the most accesses in a round
 */
record TreebeardParameters(
        Forest forest, int realSlots, int dummySlots, int evictionRate, int stashLimit, int roundAccesses) {
    static final String STASH_LIMIT = "treebeard.stash-limit";
    static final String TREES = "treebeard.trees";
    private static final String REAL_SLOTS = "treebeard.real-slots";
    private static final String DUMMY_SLOTS = "treebeard.dummy-slots";
    private static final String EVICTION_RATE = "treebeard.eviction-rate";
    private static final String TOP_LEVELS = "treebeard.top-levels";
    static final List<String> NAMES = List.of(TREES, REAL_SLOTS, DUMMY_SLOTS, EVICTION_RATE, TOP_LEVELS, STASH_LIMIT);

    private static final int MAX_TREES = 64;
    private static final int MAX_REAL_SLOTS = 128;
    private static final int MAX_DUMMY_SLOTS = 512;
    private static final int MAX_ROUND_ACCESSES = 1024;
    private static final int LARGE_BLOCK_BYTES = 16 << 10;
    private static final int DEFAULT_TOP_SHARE = 16;
    private static final long DEFAULT_TOP_BYTES = 32L << 20;
    private static final long MAX_TOP_BYTES = 1L << 30;
    private static final int DEFAULT_STASH_MARGIN = 1000;
    private static final int MIN_STASH_MARGIN = 64;
    private static final int UNPROVEN_STASH_SHARE = 16;
    private static final int TABLE_BYTES_PER_BLOCK = 30;

    static TreebeardParameters read(Geometry geometry, Settings settings) {
        return read(geometry, settings, 2);
    }

    static TreebeardParameters read(Geometry geometry, Settings settings, int defaultTrees) {
        int blocks = geometry.capacity();
        int trees = settings.integer(TREES, defaultTrees, 1, MAX_TREES);
        int real = settings.integer(REAL_SLOTS, geometry.blockSize() > LARGE_BLOCK_BYTES ? 4 : 24, 1, MAX_REAL_SLOTS);
        int proven = provenEvictionRate(real);
        int rate = settings.integer(EVICTION_RATE, Math.max(1, proven), 1, Math.max(1, proven));
        // A bucket is crossed by about A paths between its evictions. This margin makes early reshuffles rare.
        int dummy = settings.integer(DUMMY_SLOTS, rate + (int) Math.ceil(Math.sqrt(8.0 * rate)), 1, MAX_DUMMY_SLOTS);

        // Ring ORAM's stash bound needs N <= A x leaves / 2.
        int levels = 2;
        while (((long) trees << (levels - 1)) * rate < 2L * blocks) {
            levels++;
        }
        long topBytes = Math.min((long) blocks * geometry.blockSize() / DEFAULT_TOP_SHARE, DEFAULT_TOP_BYTES);
        long rootBytes = (long) trees * real * geometry.blockSize();
        int top = settings.integer(
                TOP_LEVELS,
                levelsWithin(topBytes, rootBytes, levels),
                0,
                levelsWithin(MAX_TOP_BYTES, rootBytes, levels));
        if (((long) trees << levels) * Buckets.maskWords(real + dummy) > Integer.MAX_VALUE) {
            throw new SettingException("capacity " + blocks + " needs too many buckets; raise " + EVICTION_RATE
                    + " and " + REAL_SLOTS + ", or lower " + DUMMY_SLOTS);
        }

        // A block waits in the stash for its tree's turn, which comes once in this many accesses.
        int turn = trees * rate;
        int margin = DEFAULT_STASH_MARGIN + (proven == 0 ? blocks / UNPROVEN_STASH_SHARE : 0);
        int limit = settings.integer(STASH_LIMIT, turn + margin, turn + MIN_STASH_MARGIN, Geometry.MAX_CAPACITY);
        return new TreebeardParameters(
                new Forest(trees, levels, top),
                real,
                dummy,
                rate,
                limit,
                roundAccesses(geometry.blockSize(), levels - top, real + dummy, rate));
    }

    int slots() {
        return realSlots + dummySlots;
    }

    /** It leaves out early reshuffles, which the default S makes rare. */
    Cost cost(Geometry geometry, int accesses) {
        double read = 0;
        double written = 0;
        long stored = 0;
        for (int level = forest.topLevels(); level < forest.levels(); level++) {
            long buckets = (long) forest.trees() << level;
            double evicted = Math.min((double) accesses / evictionRate, (double) buckets);
            read += evicted * realSlots / accesses + 1 - evicted / (double) buckets;
            written += evicted * slots() / accesses;
            stored += buckets * slots();
        }
        // A bucket above the leaves holds about half of what arrives between two of its evictions.
        long held = ((long) forest.trees() << forest.topLevels()) * evictionRate / 2;
        return new Cost(
                read,
                written,
                stored,
                (long) TABLE_BYTES_PER_BLOCK * geometry.capacity()
                        + held * (geometry.blockSize() + Cost.HELD_BLOCK_OVERHEAD));
    }

    /** The greatest A for which Ring ORAM's stash bound holds, Z ln(2Z/A) + A/2 - Z - ln 4 > 0, or 0 if none. */
    static int provenEvictionRate(int realSlots) {
        int rate = 2 * realSlots;
        while (rate > 0 && realSlots * (StrictMath.log(2.0 * realSlots / rate) - 1) + rate / 2.0 <= StrictMath.log(4)) {
            rate--;
        }
        return rate;
    }

    /** The most top levels that fit in {@code bytes} when full. The leaves are always in the store. */
    private static int levelsWithin(long bytes, long rootBytes, int levels) {
        int top = 0;
        while (top < levels - 1 && ((2L << top) - 1) * rootBytes <= bytes) {
            top++;
        }
        return top;
    }

    /** At worst, a round rewrites every path that it reads as well as those that it evicts. */
    private static int roundAccesses(int blockSize, int storedLevels, int slots, int rate) {
        long paths = StoreNeed.MAX_ROUND_BYTES / ((long) blockSize * storedLevels * slots);
        if (paths < 2) {
            throw new SettingException(REAL_SLOTS + " and " + DUMMY_SLOTS + " must add up to at most "
                    + StoreNeed.MAX_ROUND_BYTES / (2L * blockSize * storedLevels)
                    + " at this capacity and block-size, not "
                    + slots);
        }
        return (int) Math.min(MAX_ROUND_ACCESSES, paths * rate / (rate + 1));
    }
}
