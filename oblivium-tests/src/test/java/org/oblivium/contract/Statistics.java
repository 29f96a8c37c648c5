package org.oblivium.contract;

import java.util.Arrays;

/** The statistical tests that leak checks share. */
public final class Statistics {
    /** A score that chance exceeds about three times in ten million. */
    public static final double ALARM = 5;

    private Statistics() {}

    /** Pearson's chi-squared against equal counts, as a standard normal score (the Wilson-Hilferty transform). */
    public static double uniformityScore(long[] counts) {
        double expected = Arrays.stream(counts).average().orElseThrow();
        double chiSquared = Arrays.stream(counts)
                .mapToDouble(count -> Math.pow(count - expected, 2) / expected)
                .sum();
        int freedom = counts.length - 1;
        double variance = 2.0 / (9 * freedom);
        return (Math.cbrt(chiSquared / freedom) - (1 - variance)) / Math.sqrt(variance);
    }
}
