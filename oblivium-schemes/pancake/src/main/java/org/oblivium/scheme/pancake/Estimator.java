package org.oblivium.scheme.pancake;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.oblivium.spi.Gauge;
import org.oblivium.spi.IntTable;
import org.oblivium.spi.LongTable;
import org.oblivium.spi.SchemeContext;

/**
 * The running estimate of how often each block is used, and the test for when it no longer holds (section 5.3).
 *
 * <p>The estimate comes from a journaled histogram. At each check, a two-sample Kolmogorov-Smirnov test compares that
 * histogram with the sliding window, over blocks in the order of their numbers. A {@link BlockTest} compares single
 * blocks: all of them at each check, and each one that a round serves, so that a hot label is noticed at once.
 *
 * <p>When a test first fails, the window is mostly old traffic, so it is cleared and not adopted. The estimate is taken
 * from it as soon as the new traffic fails a test too, or is as large a sample as the old one. So a burst that is
 * already over does not replace a good estimate with a poor one. Further estimates follow each time that the window has
 * doubled, and when it is full. A store without any estimate follows the same doubling from its first accesses.
 *
 * <p>An estimate takes time in proportion to the capacity. However restless the traffic is, there is at most one for
 * each check interval in the long run, so estimates cannot stall the service.
 */
final class Estimator {
    private static final int GROWTH = 2;
    private static final double GIVEN_TOTAL = 1 << 30;
    /** How many estimates may be taken ahead of the rate of one for each check interval. */
    private static final int MAX_ESTIMATES_AHEAD = 32;
    /** The value of {@link #ADOPT_AT} from the time that the window is cleared until the next estimate. */
    private static final int CLEARED = 1;

    /** The sum of the histogram. Zero stands for the uniform distribution. */
    private static final int TOTAL = 0;
    /** The accesses that the histogram counts, or zero if it was not observed here. */
    private static final int SAMPLE = 1;
    /** The value of {@link Window#seen} at the last check. */
    private static final int CHECKED_AT = 2;
    /** The window size at which to take the next estimate, or zero to keep this one until the test fails. */
    private static final int ADOPT_AT = 3;

    private static final int SHIFTS = 4;
    /** Each estimate adds one check interval to this count, and each access takes one off. */
    private static final int DEBT = 5;
    /** The version of {@link GoodTuring} that the layout was made with, and that must be used until the next swap. */
    private static final int RULE_VERSION = 6;

    private final PancakeParameters parameters;
    private final Window window;
    private final BlockTest blockTest;
    private final IntTable histogram;
    private final LongTable state;
    private final Gauge distanceGauge;
    private final Gauge thresholdGauge;
    private final Gauge shiftsGauge;

    Estimator(PancakeParameters parameters, SchemeContext context) {
        this.parameters = parameters;
        window = new Window(parameters.blocks(), parameters.window(), context.tables());
        blockTest = new BlockTest(parameters);
        histogram = context.tables().ints("histogram");
        state = context.tables().longs("estimator");
        distanceGauge = context.gauge(
                "pancake_estimate_distance", "Kolmogorov-Smirnov distance from the estimate to recent traffic");
        thresholdGauge = context.gauge("pancake_estimate_threshold", "The distance above which a shift is reported");
        shiftsGauge = context.gauge("pancake_shifts", "Changes of distribution detected");
        shiftsGauge.set((double) state.get(SHIFTS));
        if (window.size() > 0) {
            hasShifted();
        }
    }

    /** A warm start. Without any positive weight, the estimate stays uniform. */
    void assume(double[] frequencies) {
        double[] usable = Arrays.stream(frequencies)
                .limit(parameters.blocks())
                .map(weight -> Double.isFinite(weight) && weight > 0 ? weight : 0)
                .toArray();
        double max = Arrays.stream(usable).max().orElse(0);
        if (max == 0) {
            return;
        }
        double sum = Arrays.stream(usable).map(weight -> weight / max).sum();
        long total = 0;
        for (int block = 0; block < usable.length; block++) {
            histogram.set(block, (int) Math.round(usable[block] / max / sum * GIVEN_TOTAL));
            total += histogram.get(block);
        }
        state.set(TOTAL, total);
    }

    /** Each block's probability times n, so that 1 is the most that one replica may bear. */
    double[] loads() {
        int[] counts = new int[parameters.blocks()];
        Arrays.setAll(counts, state.get(TOTAL) == 0 ? block -> 1 : histogram::get);
        double[] loads = state.get(SAMPLE) == 0
                ? Arrays.stream(counts).asDoubleStream().toArray()
                : GoodTuring.weights(counts, state.get(RULE_VERSION));
        double total = 0;
        for (double weight : loads) {
            total += weight;
        }
        for (int block = 0; block < loads.length; block++) {
            loads[block] = loads[block] * loads.length / total;
        }
        return loads;
    }

    /** Takes in a round's accesses, and returns whether there is a new estimate. */
    boolean observe(int[] blocks) {
        window.add(blocks);
        state.set(DEBT, Math.max(0, state.get(DEBT) - blocks.length));
        boolean failed = Arrays.stream(blocks).anyMatch(this::isOutlier);
        if (window.seen() - state.get(CHECKED_AT) >= parameters.checkInterval()) {
            state.set(CHECKED_AT, window.seen());
            failed |= hasShifted() || IntStream.range(0, parameters.blocks()).anyMatch(this::isOutlier);
        }
        if (failed && state.get(ADOPT_AT) != CLEARED) {
            window.clear();
            state.set(CHECKED_AT, 0);
            state.set(ADOPT_AT, CLEARED);
            state.set(SHIFTS, state.get(SHIFTS) + 1);
            shiftsGauge.set((double) state.get(SHIFTS));
            return false;
        }
        if (!wantsEstimate(failed) || state.get(DEBT) > (long) MAX_ESTIMATES_AHEAD * parameters.checkInterval()) {
            return false;
        }
        adopt();
        return true;
    }

    private boolean wantsEstimate(boolean failed) {
        if (window.size() < parameters.firstEstimate()) {
            return false;
        }
        if (failed || state.get(TOTAL) == 0) {
            return true;
        }
        long adoptAt = state.get(ADOPT_AT);
        return adoptAt != 0 && window.size() >= (adoptAt == CLEARED ? sample() : adoptAt);
    }

    private void adopt() {
        for (int block = 0; block < parameters.blocks(); block++) {
            histogram.set(block, window.count(block));
        }
        int size = window.size();
        state.set(TOTAL, size);
        state.set(SAMPLE, size);
        state.set(RULE_VERSION, GoodTuring.VERSION);
        state.set(DEBT, state.get(DEBT) + parameters.checkInterval());
        state.set(ADOPT_AT, size == parameters.window() ? 0 : Math.min((long) GROWTH * size, parameters.window()));
    }

    /** A histogram that was not observed is trusted as much as one full window. */
    private long sample() {
        return state.get(SAMPLE) == 0 ? parameters.window() : state.get(SAMPLE);
    }

    private boolean isOutlier(int block) {
        long total = state.get(TOTAL);
        double share = total == 0 ? 1.0 / parameters.blocks() : histogram.get(block) / (double) total;
        double sample = (double) sample();
        return blockTest.fails(share * sample, sample, window.count(block), window.size());
    }

    private boolean hasShifted() {
        double sample = (double) sample();
        double threshold =
                Math.sqrt(-StrictMath.log(parameters.significance() / 2) / 2 * (1 / sample + 1.0 / window.size()));
        double distance = distance();
        distanceGauge.set(distance);
        thresholdGauge.set(threshold);
        return distance > threshold;
    }

    private double distance() {
        boolean uniform = state.get(TOTAL) == 0;
        long total = uniform ? parameters.blocks() : state.get(TOTAL);
        long size = window.size();
        long gap = 0;
        long widest = 0;
        for (int block = 0; block < parameters.blocks(); block++) {
            gap += (uniform ? 1 : histogram.get(block)) * size - window.count(block) * total;
            widest = Math.max(widest, Math.abs(gap));
        }
        return (double) widest / (double) (total * size);
    }
}
