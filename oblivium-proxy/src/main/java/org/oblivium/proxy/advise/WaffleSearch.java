package org.oblivium.proxy.advise;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.SchemeProvider;
import org.oblivium.spi.SettingException;
import org.oblivium.spi.Settings;

/**
 * The grid search of Waffle's sections 8.3.1 and 8.4: over R and f_D, with B and C at their defaults, for the greatest
 * beta over alpha. The scheme itself says which settings are allowed and what their bounds are.
 */
final class WaffleSearch {
    private static final String BATCH_SIZE = "waffle.batch-size";
    private static final int STEP_PERCENT = 5;
    private static final int MOST_REAL_PERCENT = 70;
    private static final int LEAST_DUMMY_PERCENT = 10;
    private static final int MOST_DUMMY_PERCENT = 40;

    /**
     * A point of the grid.
     *
     * @param overhead B over R
     */
    record Point(Choice choice, double overhead, double alpha, double beta) {
        double security() {
            return beta / alpha;
        }
    }

    private final List<Point> points = new ArrayList<>();

    WaffleSearch(Geometry geometry) {
        SchemeProvider waffle = Choice.of("waffle", geometry, Map.of()).scheme();
        Settings defaults = new Settings(Map.of());
        waffle.configure(geometry, defaults);
        int batch = Integer.parseInt(requireNonNull(defaults.resolved().get(BATCH_SIZE)));
        for (int real = STEP_PERCENT; real <= MOST_REAL_PERCENT; real += STEP_PERCENT) {
            for (int dummy = LEAST_DUMMY_PERCENT; dummy <= MOST_DUMMY_PERCENT; dummy += STEP_PERCENT) {
                attempt(waffle, geometry, batch, batch * real / 100, batch * dummy / 100)
                        .ifPresent(points::add);
            }
        }
    }

    /** The most secure point that reads at most this many objects for each access. */
    Optional<Point> best(double mostOverhead) {
        return points.stream()
                .filter(point -> point.overhead() <= mostOverhead)
                .max(Comparator.comparingDouble(Point::security).thenComparingDouble(point -> -point.overhead()));
    }

    double leastOverhead() {
        return points.stream().mapToDouble(Point::overhead).min().orElseThrow();
    }

    private static Optional<Point> attempt(SchemeProvider waffle, Geometry geometry, int batch, int real, int dummy) {
        Map<String, String> settings = new TreeMap<>(Map.of(
                BATCH_SIZE,
                Integer.toString(batch),
                "waffle.real-queries",
                Integer.toString(real),
                "waffle.dummy-queries",
                Integer.toString(dummy)));
        try {
            Choice choice = Choice.of(waffle, geometry, settings);
            Map<String, Double> bounds = choice.figures();
            return Optional.of(new Point(
                    choice,
                    (double) batch / real,
                    requireNonNull(bounds.get("waffle_alpha")),
                    requireNonNull(bounds.get("waffle_beta"))));
        } catch (SettingException notAllowed) {
            return Optional.empty();
        }
    }
}
