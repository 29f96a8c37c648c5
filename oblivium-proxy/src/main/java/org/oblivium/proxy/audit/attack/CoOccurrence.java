package org.oblivium.proxy.audit.attack;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.oblivium.proxy.audit.recording.Observation;
import org.oblivium.proxy.audit.recording.View;
import org.oblivium.proxy.audit.workload.Sequence;

/**
 * Matches labels to blocks by which of them occur in the same rounds. As in IHOP, the attacker knows how requests
 * follow one another, allows for the replicas of a scheme that smooths frequencies, and improves each label's match
 * from its present beliefs about the others. IHOP solves a linear assignment in each iteration. Here the beliefs stay
 * soft and are balanced by scaling rows and columns, which needs few iterations.
 */
final class CoOccurrence {
    private static final int MAX_BLOCKS = 500;
    private static final int MAX_LABELS = 1200;
    private static final int MAX_SAMPLE = 250_000;
    private static final int LABEL_NEIGHBOURS = 8;
    private static final int BLOCK_NEIGHBOURS = 4;
    private static final int ITERATIONS = 10;
    private static final int BALANCINGS = 6;

    /** A store with this many labels for each block is taken to keep replicas. */
    private static final double REPLICATED = 1.5;

    /** What is left of a belief when an expected neighbour is not found. */
    private static final double DOUBT = 0.03;

    private final int[] labels;
    private final int[] blocks;
    private final int[] replicas;
    private final Neighbours seen;
    private final Neighbours known;

    /** For each label and block, how well they fit apart from who their neighbours are. A last column is for dummies. */
    private final double[][] fit;

    private CoOccurrence(View view, Sequence knowledge, int roundAccesses) {
        double[] labelCounts = view.counts();
        double[] blockCounts = knowledge.sampleCounts();
        int[] ranked = Ranking.of(labelCounts);
        boolean replicated = ranked.length >= REPLICATED * knowledge.capacity();
        labels = Arrays.stream(ranked)
                .filter(label -> labelCounts[label] > 1)
                .limit(replicated ? MAX_LABELS : MAX_BLOCKS)
                .toArray();
        blocks = Arrays.stream(Ranking.of(blockCounts)).limit(MAX_BLOCKS).toArray();
        double[] shares = Arrays.stream(blocks)
                .mapToDouble(block -> blockCounts[block] / knowledge.sample().length)
                .toArray();
        replicas = Arrays.stream(shares)
                .mapToInt(share -> replicated ? (int) Math.ceil(share * knowledge.capacity()) : 1)
                .toArray();

        double[] ones = new double[labels.length];
        Arrays.fill(ones, 1);
        seen = Neighbours.in(view.rounds().stream().map(Observation::touched).toList(), labels, ones, LABEL_NEIGHBOURS);
        List<int[]> sample = IntStream.range(0, Math.min(MAX_SAMPLE, knowledge.sample().length) / roundAccesses)
                .mapToObj(i -> Arrays.copyOfRange(knowledge.sample(), i * roundAccesses, (i + 1) * roundAccesses))
                .toList();
        double scale = Math.sqrt((double) view.rounds().size() / sample.size());
        double[] weights =
                Arrays.stream(replicas).mapToDouble(count -> scale / count).toArray();
        known = Neighbours.in(sample, blocks, weights, BLOCK_NEIGHBOURS);

        fit = fitStrengths();
        double accesses = (double) view.rounds().size() * roundAccesses;
        for (int label = 0; !replicated && label < labels.length; label++) {
            double count = labelCounts[labels[label]];
            for (int block = 0; block < blocks.length; block++) {
                fit[label][block] *= likeness(count, shares[block] * accesses, count);
            }
        }
    }

    /** Only the capacity and the sample of {@code knowledge} are used. */
    static Matching match(View view, Sequence knowledge, int roundAccesses) {
        CoOccurrence attack = new CoOccurrence(view, knowledge, roundAccesses);
        double[][] beliefs =
                attack.balance(Arrays.stream(attack.fit).map(double[]::clone).toArray(double[][]::new));
        for (int iteration = 0; iteration < ITERATIONS; iteration++) {
            beliefs = attack.balance(attack.improve(beliefs));
        }
        Matching matching = Matching.empty(view);
        for (int label = 0; label < beliefs.length; label++) {
            double[] row = beliefs[label];
            int best = IntStream.range(0, row.length)
                    .reduce(0, (leader, block) -> row[block] > row[leader] ? block : leader);
            if (best < attack.blocks.length) {
                matching.blockOfLabel()[attack.labels[label]] = attack.blocks[best];
            }
        }
        return matching;
    }

    /** Compares the strengths of a label's neighbours with those of a block's, strongest with strongest. */
    private double[][] fitStrengths() {
        double[][] result = new double[labels.length][blocks.length + 1];
        Arrays.stream(result).forEach(row -> Arrays.fill(row, 1));
        for (int place = 0; place < BLOCK_NEIGHBOURS; place++) {
            double noise = noiseFloor(place);
            for (int block = 0; block <= blocks.length; block++) {
                double expected = Math.max(noise, block < blocks.length ? strengthAt(block, place) : 0);
                for (int label = 0; label < labels.length; label++) {
                    if (place < seen.excess()[label].length) {
                        result[label][block] *=
                                likeness(seen.excess()[label][place], expected, seen.variance()[label][place]);
                    }
                }
            }
        }
        return result;
    }

    /** A neighbour with several replicas takes as many places. */
    private double strengthAt(int block, int place) {
        int passed = 0;
        for (int i = 0; i < known.others()[block].length; i++) {
            passed += replicas[known.others()[block][i]];
            if (passed > place) {
                return known.excess()[block][i];
            }
        }
        return 0;
    }

    /** What chance alone gives a label at this place in its list. */
    private double noiseFloor(int place) {
        double[] strengths = Arrays.stream(seen.excess())
                .filter(row -> row.length > place)
                .mapToDouble(row -> row[place])
                .sorted()
                .toArray();
        return strengths.length == 0 ? 0 : strengths[strengths.length / 8];
    }

    private double[][] improve(double[][] beliefs) {
        double[] surest = new double[blocks.length];
        for (double[] row : beliefs) {
            Arrays.setAll(surest, block -> Math.max(surest[block], row[block]));
        }
        double[][] next = new double[labels.length][];
        for (int label = 0; label < labels.length; label++) {
            next[label] = fit[label].clone();
            int[] around = seen.others()[label];
            for (int block = 0; block < blocks.length; block++) {
                for (int i = 0; i < known.others()[block].length; i++) {
                    int neighbour = known.others()[block][i];
                    double support = 0;
                    for (int j = 0; j < around.length; j++) {
                        support += beliefs[around[j]][neighbour]
                                * likeness(
                                        seen.excess()[label][j], known.excess()[block][i], seen.variance()[label][j]);
                    }
                    next[label][block] *= DOUBT + support / (surest[neighbour] + Double.MIN_NORMAL);
                }
            }
        }
        return next;
    }

    /** Scales until each label is believed once, and each block as often as it has replicas. */
    private double[][] balance(double[][] beliefs) {
        double[] wanted = Arrays.copyOf(Arrays.stream(replicas).asDoubleStream().toArray(), blocks.length + 1);
        wanted[blocks.length] =
                Math.max(1, labels.length - Arrays.stream(replicas).sum());
        for (int pass = 0; pass < BALANCINGS; pass++) {
            double[] columns = new double[wanted.length];
            for (double[] row : beliefs) {
                for (int block = 0; block < row.length; block++) {
                    columns[block] += row[block];
                }
            }
            for (double[] row : beliefs) {
                double sum = Double.MIN_NORMAL;
                for (int block = 0; block < row.length; block++) {
                    row[block] = row[block] / (columns[block] + Double.MIN_NORMAL) * wanted[block];
                    sum += row[block];
                }
                for (int block = 0; block < row.length; block++) {
                    row[block] /= sum;
                }
            }
        }
        return beliefs;
    }

    /** A bell with heavy tails, so that one figure that is far off does not rule a match out. */
    private static double likeness(double observed, double expected, double variance) {
        double spread = 4 * (variance + expected);
        double near = spread / (spread + (observed - expected) * (observed - expected));
        return near * near;
    }
}
