package org.oblivium.proxy.audit.attack;

import it.unimi.dsi.fastutil.ints.Int2IntMap;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * For each of some labels or blocks, the others that share a round with it more often than chance would have it.
 *
 * @param others the strongest few for each, strongest first
 * @param excess for each of those, the meetings beyond chance
 * @param variance the noise in that figure
 */
record Neighbours(int[][] others, double[][] excess, double[][] variance) {
    /**
     * Counts meetings.
     *
     * @param chosen the things to look at; the result names them by their place in this list
     * @param weight what one meeting counts for, for each of the two that meet
     */
    static Neighbours in(List<int[]> rounds, int[] chosen, double[] weight, int kept) {
        int size = chosen.length;
        Int2IntMap places = new Int2IntOpenHashMap();
        IntStream.range(0, size).forEach(place -> places.put(chosen[place], place));
        int[][] meetings = new int[size][size];
        for (int[] round : rounds) {
            int[] present = Arrays.stream(round)
                    .filter(places::containsKey)
                    .map(places::get)
                    .toArray();
            for (int i = 0; i < present.length; i++) {
                for (int j = 0; j < present.length; j++) {
                    meetings[present[i]][present[j]] += i == j ? 0 : 1;
                }
            }
        }
        double[] totals = Arrays.stream(meetings)
                .mapToDouble(row -> Arrays.stream(row).asDoubleStream().sum())
                .toArray();
        double all = Math.max(1, Arrays.stream(totals).sum());
        Neighbours found = new Neighbours(new int[size][], new double[size][], new double[size][]);
        for (int i = 0; i < size; i++) {
            int one = i;
            double[] beyond = new double[size];
            Arrays.setAll(
                    beyond,
                    other -> other == one
                            ? 0
                            : (meetings[one][other] - totals[one] * totals[other] / all) * weight[one] * weight[other]);
            int[] order = Ranking.of(beyond);
            int[] strongest = Arrays.copyOf(order, Math.min(kept, order.length));
            found.others[one] = strongest;
            found.excess[one] =
                    Arrays.stream(strongest).mapToDouble(other -> beyond[other]).toArray();
            found.variance[one] = Arrays.stream(strongest)
                    .mapToDouble(other -> meetings[one][other] + 1)
                    .toArray();
        }
        return found;
    }
}
