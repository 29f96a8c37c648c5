package org.oblivium.proxy.report;

import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.util.Locale;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Maps figures to pixels, between two round numbers. */
record Axis(double[] ticks, boolean logarithmic, double from, double to) {
    private static final int MAX_ITERATIONS = 6;
    private static final double MILLION = 1e6;

    /** An axis from 0, or from 1 if it is logarithmic, that has room for {@code max}. */
    static Axis upTo(double max, boolean logarithmic, double from, double to) {
        double top = Math.max(max, logarithmic ? 10 : 1);
        if (logarithmic) {
            return new Axis(
                    IntStream.rangeClosed(0, (int) Math.ceil(Math.log10(top)))
                            .mapToDouble(power -> Math.pow(10, power))
                            .toArray(),
                    true,
                    from,
                    to);
        }
        double unit = Math.pow(10, Math.floor(Math.log10(top / MAX_ITERATIONS)));
        double spacing = DoubleStream.of(1, 2, 5, 10)
                .map(times -> times * unit)
                .filter(candidate -> candidate * MAX_ITERATIONS >= top)
                .findFirst()
                .orElseThrow();
        return new Axis(
                IntStream.rangeClosed(0, (int) Math.ceil(top / spacing))
                        .mapToDouble(i -> i * spacing)
                        .toArray(),
                false,
                from,
                to);
    }

    double pixel(double value) {
        double last = ticks[ticks.length - 1];
        double share = logarithmic ? Math.log(value) / Math.log(last) : value / last;
        return from + Math.max(0, share) * (to - from);
    }

    static String label(double tick) {
        DecimalFormat format = new DecimalFormat("#,##0.#", DecimalFormatSymbols.getInstance(Locale.ROOT));
        return tick < MILLION ? format.format(tick) : format.format(tick / MILLION) + "M";
    }
}
