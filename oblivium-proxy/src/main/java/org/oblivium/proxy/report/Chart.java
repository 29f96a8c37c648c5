package org.oblivium.proxy.report;

import java.util.List;

/** A plot, apart from how it is drawn. */
public record Chart(String title, String caption, String xLabel, String yLabel, Style style, List<Series> series) {
    /** How the points are shown. */
    public enum Style {
        LINES,
        /** Lines, with both axes in powers of ten. */
        LOGARITHMIC,
        /** Each point is the left end of a bin. */
        HISTOGRAM,
        DOTS
    }

    /** Points in order. A {@code reference} is drawn in black and broken, so that another line shows through it. */
    public record Series(String name, boolean reference, double[] x, double[] y) {}
}
