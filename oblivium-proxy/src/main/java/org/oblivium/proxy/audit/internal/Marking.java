package org.oblivium.proxy.audit.internal;

import static java.util.Objects.requireNonNull;

import it.unimi.dsi.fastutil.ints.IntArrays;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.oblivium.proxy.audit.attack.Tally;

/**
 * Marks pairs of trials whose order a coin has decided. If the traffic does not depend on that order, then no rule that
 * was learnt from the first half of the pairs is right on the second half more often than a coin, however noisy or
 * drifting the machine is. That makes the significance test sound for timing too.
 */
final class Marking {
    private Marking() {}

    /** Asks of each pair which trial has the greater secret, once for each kind of evidence. */
    static void mark(Findings findings, Task task, List<Map<Evidence, double[]>> trials, double[] secrets) {
        for (Evidence evidence : Evidence.values()) {
            double[][] rows = trials.stream()
                    .map(trial -> requireNonNull(trial.get(evidence)))
                    .toArray(double[][]::new);
            findings.add(task, evidence, new Learner(ranks(rows), secrets).markIn(new Tally()));
        }
    }

    /** Replaces each feature by its rank, so that one long pause cannot outweigh the rest. A missing one gets the middle. */
    private static double[][] ranks(double[][] rows) {
        int width = rows.length == 0 ? 0 : rows[0].length;
        double[][] ranked = new double[rows.length][width];
        for (int column = 0; column < width; column++) {
            int feature = column;
            int[] order = IntStream.range(0, rows.length)
                    .filter(row -> !Double.isNaN(rows[row][feature]))
                    .toArray();
            IntArrays.quickSort(order, (a, b) -> Double.compare(rows[a][feature], rows[b][feature]));
            for (int from = 0, to = 0; from < order.length; from = to) {
                while (to < order.length && rows[order[to]][feature] == rows[order[from]][feature]) {
                    to++;
                }
                for (int row : Arrays.copyOfRange(order, from, to)) {
                    ranked[row][feature] = (from + to - order.length) / 2.0;
                }
            }
        }
        return ranked;
    }
}
