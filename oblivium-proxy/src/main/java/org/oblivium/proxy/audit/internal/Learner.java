package org.oblivium.proxy.audit.internal;

import java.util.stream.IntStream;
import org.oblivium.proxy.audit.attack.Tally;

/**
 * Learns to estimate a secret number from what the store saw, by ridge regression. It trains on the first half of a
 * run and is marked on the second. No feature depends on the key, so the training is what an attacker could do on a
 * proxy of its own.
 *
 * <p>Rows come in pairs, 0 with 1, 2 with 3 and so on, and it learns from their differences, in which any drift cancels.
 */
public final class Learner {
    /** The share of the run that is left out as its start-up. */
    private static final int START_UP = 8;

    private static final double RIDGE = 0.01;

    private final double[][] features;
    private final double[] secrets;
    private final int pairs;
    private final double[] weights;

    public Learner(double[][] features, double[] secrets) {
        this.features = features;
        this.secrets = secrets;
        pairs = features.length / 2;
        int width = pairs == 0 ? 0 : features[0].length;
        double[][] system = new double[width][width + 1];
        double[] row = new double[width + 1];
        for (int pair = pairs / START_UP; pair < pairs / 2; pair++) {
            for (int i = 0; i < width; i++) {
                row[i] = features[2 * pair][i] - features[2 * pair + 1][i];
            }
            row[width] = secrets[2 * pair] - secrets[2 * pair + 1];
            for (int i = 0; i < width; i++) {
                for (int j = 0; row[i] != 0 && j <= width; j++) {
                    system[i][j] += row[i] * row[j];
                }
            }
        }
        for (int i = 0; i < width; i++) {
            system[i][i] = system[i][i] * (1 + RIDGE) + 1;
        }
        weights = solve(system);
    }

    /** Asks, of each pair in the second half, which row has the greater secret. */
    public Tally markIn(Tally tally) {
        for (int pair = pairs / 2; pair < pairs; pair++) {
            int later = pairs - pairs / 2;
            tally.mark(
                    (double) (pair - pairs / 2) / later,
                    secrets[2 * pair] - secrets[2 * pair + 1],
                    weigh(2 * pair) - weigh(2 * pair + 1));
        }
        return tally;
    }

    /** The estimate for each row. */
    public double[] estimates() {
        double offset = IntStream.range(pairs / 2, pairs)
                .mapToDouble(row -> secrets[row] - weigh(row))
                .average()
                .orElse(0);
        return IntStream.range(0, features.length)
                .mapToDouble(row -> offset + weigh(row))
                .toArray();
    }

    private double weigh(int row) {
        double sum = 0;
        for (int i = 0; i < weights.length; i++) {
            sum += weights[i] * features[row][i];
        }
        return sum;
    }

    /** Gauss-Jordan elimination. The matrix is positive definite, so it needs no pivoting. */
    private static double[] solve(double[][] system) {
        int width = system.length;
        for (int pivot = 0; pivot < width; pivot++) {
            for (int i = 0; i < width; i++) {
                double factor = system[i][pivot] / system[pivot][pivot];
                for (int j = pivot; i != pivot && j <= width; j++) {
                    system[i][j] -= factor * system[pivot][j];
                }
            }
        }
        return IntStream.range(0, width)
                .mapToDouble(i -> system[i][width] / system[i][i])
                .toArray();
    }
}
