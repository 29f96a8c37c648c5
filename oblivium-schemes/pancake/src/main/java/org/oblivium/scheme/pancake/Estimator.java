package org.oblivium.scheme.pancake;

import java.util.Arrays;
import org.oblivium.spi.Gauge;
import org.oblivium.spi.IntTable;
import org.oblivium.spi.LongTable;
import org.oblivium.spi.SchemeContext;

/**
 * The running estimate of how often each block is used, and the test for when it no longer holds (section 5.3).
 *
 * <p>The estimate comes from a journaled histogram. At each check, a two-sample Kolmogorov-Smirnov test compares that
 * histogram with the sliding window, over blocks in the order of their numbers.
 *
 * <p>When the test first fails, the window is mostly old traffic, so it is cleared and not adopted. The estimate is
 * then taken from it at the next check, each time that it has doubled, and when it is full. So a shift is
 * answered quickly, costs a bounded number of swaps, and ends with an estimate from a whole window of new traffic.
 */
final class Estimator {
    private static final int GROWTH = 2;
    private static final double GIVEN_TOTAL = 1 << 30;

    /** The sum of the histogram. Zero stands for the uniform distribution. */
    private static final int TOTAL = 0;
    /** The accesses that the histogram counts, or zero if it was not observed here. */
    private static final int SAMPLE = 1;
    /** The value of {@link Window#seen} at the last check. */
    private static final int CHECKED_AT = 2;
    /** The window size at which to take the next estimate, or zero to keep this one until the test fails. */
    private static final int ADOPT_AT = 3;

    private static final int SHIFTS = 4;

    private final PancakeParameters parameters;
    private final Window window;
    private final IntTable histogram;
    private final LongTable state;
    private final Gauge distanceGauge;
    private final Gauge thresholdGauge;
    private final Gauge shiftsGauge;

    Estimator(PancakeParameters parameters, SchemeContext context) {
        this.parameters = parameters;
        window = new Window(parameters.blocks(), parameters.window(), context.tables());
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
        double most = Arrays.stream(usable).max().orElse(0);
        if (most == 0) {
            return;
        }
        double sum = Arrays.stream(usable).map(weight -> weight / most).sum();
        long total = 0;
        for (int block = 0; block < usable.length; block++) {
            histogram.set(block, (int) Math.round(usable[block] / most / sum * GIVEN_TOTAL));
            total += histogram.get(block);
        }
        state.set(TOTAL, total);
    }

    /** Each block's probability times n, so that 1 is the most that one replica may bear. */
    double[] loads() {
        int[] counts = new int[parameters.blocks()];
        Arrays.setAll(counts, state.get(TOTAL) == 0 ? block -> 1 : histogram::get);
        double[] loads =
                state.get(SAMPLE) == 0 ? Arrays.stream(counts).asDoubleStream().toArray() : GoodTuring.weights(counts);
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
        if (window.seen() - state.get(CHECKED_AT) < parameters.checkInterval()) {
            return false;
        }
        boolean justCleared = state.get(CHECKED_AT) == 0 && state.get(ADOPT_AT) != 0;
        state.set(CHECKED_AT, window.seen());
        if (hasShifted() && !justCleared) {
            window.clear();
            state.set(CHECKED_AT, 0);
            state.set(ADOPT_AT, 1);
            state.set(SHIFTS, state.get(SHIFTS) + 1);
            shiftsGauge.set((double) state.get(SHIFTS));
            return false;
        }
        if (state.get(ADOPT_AT) == 0 || window.size() < state.get(ADOPT_AT)) {
            return false;
        }
        adopt();
        return true;
    }

    private void adopt() {
        for (int block = 0; block < parameters.blocks(); block++) {
            histogram.set(block, window.count(block));
        }
        int size = window.size();
        state.set(TOTAL, size);
        state.set(SAMPLE, size);
        state.set(ADOPT_AT, size == parameters.window() ? 0 : Math.min((long) GROWTH * size, parameters.window()));
    }

    /** A histogram that was not observed is trusted as much as one full window. */
    private boolean hasShifted() {
        double sample = state.get(SAMPLE) == 0 ? parameters.window() : (double) state.get(SAMPLE);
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
