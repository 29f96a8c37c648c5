package org.oblivium.proxy.audit.workload;

import java.util.Arrays;
import java.util.random.RandomGenerator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Draws numbers from 0 up, in proportion to their weights. */
public final class Distribution {
    private final double[] cumulative;

    Distribution(DoubleStream weights) {
        cumulative = weights.toArray();
        Arrays.parallelPrefix(cumulative, Double::sum);
    }

    public static Distribution zipf(int size, double exponent) {
        return new Distribution(IntStream.rangeClosed(1, size).mapToDouble(rank -> StrictMath.pow(rank, -exponent)));
    }

    public int draw(RandomGenerator random) {
        int found = Arrays.binarySearch(cumulative, random.nextDouble(cumulative[cumulative.length - 1]));
        return found < 0 ? -found - 1 : found;
    }
}
