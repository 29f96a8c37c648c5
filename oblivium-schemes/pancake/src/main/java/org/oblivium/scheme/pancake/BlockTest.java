package org.oblivium.scheme.pancake;

/**
 * Tests whether one block's share of the window differs from its share of the estimate. The Kolmogorov-Smirnov test
 * cannot see a change below about one percent of all traffic, yet that much on one block makes its label stand out.
 *
 * <p>If nothing has changed, the block's accesses are split between the two samples in proportion to their sizes. The
 * Chernoff bound says how unlikely the split that was seen would then be.
 */
final class BlockTest {
    private final int blocks;
    /** The negative logarithm of the chance of a false alarm that each single comparison is allowed. */
    private final double limit;

    /** Between two checks there is a comparison for each access and for each block, and they share the significance. */
    BlockTest(PancakeParameters parameters) {
        blocks = parameters.blocks();
        limit = StrictMath.log(2.0 * ((double) blocks + parameters.checkInterval()) / parameters.significance());
    }

    /** The block had {@code before} of the estimate's {@code sample} accesses, and has {@code now} of the window's. */
    boolean fails(double before, double sample, int now, int windowSize) {
        // Every block has one replica, which bears an average share. A rise is counted from there.
        double allowed = Math.max(before, sample / blocks);
        return now * sample > allowed * windowSize
                ? differs(allowed, sample, now, windowSize)
                : now * sample < before * windowSize && differs(before, sample, now, windowSize);
    }

    private boolean differs(double before, double sample, int now, int windowSize) {
        double expectedNow = (before + now) * windowSize / (sample + windowSize);
        double expectedBefore = before + now - expectedNow;
        double excess = now - expectedNow;
        // Pearson's statistic is never below the exponent of the bound, and spares most blocks the logarithms.
        return excess * excess * (1 / expectedNow + 1 / expectedBefore) > limit
                && divergence(now, expectedNow) + divergence(before, expectedBefore) > limit;
    }

    private static double divergence(double seen, double expected) {
        return seen == 0 ? 0 : seen * StrictMath.log(seen / expected);
    }
}
