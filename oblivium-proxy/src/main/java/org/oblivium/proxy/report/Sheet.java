package org.oblivium.proxy.report;

import java.util.List;

/** One SVG file of plots, one below the other. */
public final class Sheet {
    private static final int WIDTH = 820;
    private static final int LEFT = 150;
    private static final int RIGHT = 190;
    private static final int TOP = 56;
    private static final int ROW = 26;

    private final Markup panels = new Markup();
    private int height;

    /** A {@code reference} is drawn as an outline. The {@code label} follows the bar. */
    public record Bar(String name, double value, String label, boolean reference) {}

    public Sheet add(String title, String caption, List<Bar> bars) {
        Axis axis = Axis.upTo(bars.stream().mapToDouble(Bar::value).max().orElse(1), false, LEFT, WIDTH - RIGHT);
        panels.add("<text x='12' y='%d' font-size='14' font-weight='600'>%s</text>\n", height + 22, title);
        panels.add("<text x='12' y='%d'>%s</text>\n", height + 40, caption);
        height += TOP;
        for (Bar bar : bars) {
            double end = axis.pixel(bar.value());
            String colour = Drawing.COLOURS.get(0);
            panels.add("<text x='%d' y='%d' text-anchor='end'>%s</text>", LEFT - 8, height + 13, bar.name());
            panels.add(
                    "<rect x='%d' y='%d' width='%.1f' height='18' fill='%s' stroke='%s'/>",
                    LEFT, height, end - LEFT, bar.reference() ? "none" : colour, colour);
            panels.add("<text x='%.1f' y='%d'>%s</text>\n", end + 8, height + 13, bar.label());
            height += ROW;
        }
        height += ROW / 2;
        return this;
    }

    public Sheet add(Chart chart) {
        panels.add(
                "<svg y='%d' width='%d' height='%d'>%s</svg>\n",
                height, WIDTH, Drawing.HEIGHT, Drawing.of(chart, WIDTH));
        height += Drawing.HEIGHT;
        return this;
    }

    @Override
    public String toString() {
        return new Markup()
                .add(
                        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %1$d %2$d'"
                                + " font-family='system-ui,sans-serif' font-size='12' fill='%s'>\n",
                        WIDTH, height, Drawing.INK)
                .add("<rect width='%d' height='%d' fill='#fff'/>\n%s</svg>\n", WIDTH, height, panels)
                .toString();
    }
}
