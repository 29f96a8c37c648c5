package org.oblivium.proxy.report;

import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/** A chart as SVG that needs nothing around it, so that it can be saved as a file. */
public final class Drawing {
    static final int HEIGHT = 330;
    private static final int LEFT = 66;
    private static final int RIGHT = 34;
    private static final int TOP = 62;
    private static final int BOTTOM = 46;
    static final String INK = "#1c2430";

    /** These stay apart for readers who cannot tell red from green. */
    static final List<String> COLOURS =
            List.of("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777");

    private final Chart chart;
    private final int width;
    private final Axis across;
    private final Axis up;
    private final Markup svg = new Markup();

    private Drawing(Chart chart, int width) {
        this.chart = chart;
        this.width = width;
        boolean logarithmic = chart.style() == Chart.Style.LOGARITHMIC;
        across = Axis.upTo(max(chart, Chart.Series::x), logarithmic, LEFT, width - RIGHT);
        up = Axis.upTo(max(chart, Chart.Series::y), logarithmic, HEIGHT - BOTTOM, TOP);
    }

    public static Markup of(Chart chart, int width) {
        Drawing drawing = new Drawing(chart, width);
        drawing.frame();
        drawing.series();
        return drawing.svg.add("</svg>");
    }

    private static double max(Chart chart, Function<Chart.Series, double[]> values) {
        return chart.series().stream()
                .map(values)
                .flatMapToDouble(Arrays::stream)
                .max()
                .orElse(1);
    }

    private void frame() {
        svg.add(
                "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' role='img' aria-label='%s'"
                        + " font-family='system-ui,sans-serif' font-size='12' fill='%s'>\n",
                width, HEIGHT, chart.title(), INK);
        svg.add("<rect width='%d' height='%d' rx='6' fill='#fff'/>\n", width, HEIGHT);
        svg.add("<text x='12' y='22' font-size='14' font-weight='600'>%s</text>\n", chart.title());
        for (double tick : up.ticks()) {
            svg.add("<path d='M%d %.1fH%d' stroke='#e3e7ec'/>", LEFT, up.pixel(tick), width - RIGHT);
            svg.add(
                    "<text x='%d' y='%.1f' text-anchor='end'>%s</text>\n",
                    LEFT - 6, up.pixel(tick) + 4, Axis.label(tick));
        }
        for (double tick : across.ticks()) {
            svg.add("<path d='M%.1f %dv5' stroke='#98a2ae'/>", across.pixel(tick), HEIGHT - BOTTOM);
            svg.add(
                    "<text x='%.1f' y='%d' text-anchor='middle'>%s</text>\n",
                    across.pixel(tick), HEIGHT - BOTTOM + 18, Axis.label(tick));
        }
        svg.add(
                "<text x='%d' y='%d' text-anchor='middle'>%s</text>\n",
                (LEFT + width - RIGHT) / 2, HEIGHT - 9, chart.xLabel());
        svg.add(
                "<text transform='translate(16 %d) rotate(-90)' text-anchor='middle'>%s</text>\n",
                (TOP + HEIGHT - BOTTOM) / 2, chart.yLabel());
    }

    private void series() {
        int legend = LEFT;
        for (int i = 0; i < chart.series().size(); i++) {
            Chart.Series series = chart.series().get(i);
            Markup pen = new Markup()
                    .add(
                            "fill='none' stroke='%s' stroke-linejoin='round'",
                            series.reference() ? INK : COLOURS.get(i % COLOURS.size()))
                    .add(series.reference() ? " stroke-width='1.5' stroke-dasharray='4 4'" : " stroke-width='2.2'")
                    .add(chart.style() == Chart.Style.DOTS ? " stroke-linecap='round' stroke-opacity='.6'" : "");
            svg.add("<path d='%s' %s/>\n", path(series), pen);
            svg.add("<path d='M%d 42h20' %s/><text x='%d' y='46'>%s</text>\n", legend, pen, legend + 25, series.name());
            legend += 42 + 7 * series.name().length();
        }
    }

    private Markup path(Chart.Series series) {
        Markup path = new Markup();
        for (int i = 0; i < series.x().length; i++) {
            String move = switch (chart.style()) {
                case DOTS -> "M%.1f %.1fh0";
                case HISTOGRAM -> i == 0 ? "M%.1f %.1f" : "H%.1fV%.1f";
                case LINES, LOGARITHMIC -> i == 0 ? "M%.1f %.1f" : "L%.1f %.1f";
            };
            path.add(move, across.pixel(series.x()[i]), up.pixel(series.y()[i]));
        }
        return path;
    }
}
