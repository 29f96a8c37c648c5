package org.oblivium.proxy.audit.report;

import it.unimi.dsi.fastutil.doubles.DoubleArrayList;
import it.unimi.dsi.fastutil.doubles.DoubleList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.oblivium.proxy.audit.attack.Outcome;
import org.oblivium.proxy.audit.recording.Observation;
import org.oblivium.proxy.audit.recording.Recording;
import org.oblivium.proxy.audit.workload.Sequence;
import org.oblivium.proxy.report.Chart;
import org.oblivium.spi.Probe;

/** Makes charts from recordings. Which charts a scheme gets follows from what it did, never from its name. */
public final class Plots {
    private static final int RANK_POINTS = 120;
    private static final int BINS = 48;
    private static final int TIME_POINTS = 200;
    private static final int MISS_ROUNDS = 60;
    private static final int OFFSET_DOTS = 1500;

    private Plots() {}

    public static Chart.Series labelCounts(String name, Recording run) {
        return byRank(name, false, run.view().counts());
    }

    /** Pancake's figure 1: the popularity of blocks before a scheme, and of labels after it. */
    public static Chart frequencies(Sequence sequence, List<Chart.Series> schemes) {
        Map<DoubleList, Chart.Series> distinct = new LinkedHashMap<>();
        for (Chart.Series line : schemes) {
            // Lines that would cover one another share a name.
            distinct.merge(
                    DoubleList.of(line.y()),
                    line,
                    (one, same) -> new Chart.Series(one.name() + ", " + same.name(), false, one.x(), one.y()));
        }
        List<Chart.Series> series = new ArrayList<>(distinct.values());
        series.add(byRank("requests", true, sequence.counts()));
        return new Chart(
                "How often each label is read: " + sequence.name(),
                "The broken line is the popularity of the keys. A scheme that follows it shows the store which keys are"
                        + " hot.",
                "Keys and labels, busiest first",
                "Reads",
                Chart.Style.LOGARITHMIC,
                series);
    }

    /** Waffle's figures 4 and 5, for a scheme that deletes what it reads. */
    public static Optional<Chart> ages(Recording run, Recording rival) {
        if (run.view().rounds().stream().anyMatch(round -> round.deleted() != round.read().length)
                || !run.view().showsReads()) {
            return Optional.empty();
        }
        return Optional.of(histograms(
                "Alpha: " + run.sequence().name() + " against "
                        + rival.sequence().name(),
                "How long each object had been stored when it was read. Any difference between the two is a leak.",
                "Rounds from write to read",
                "% of objects",
                run,
                rival,
                Plots::agesOf));
    }

    /** The charts of what a scheme tells of itself, and of where it writes on a volume. */
    public static List<Chart> details(Recording run, Recording rival, Outcome outcome) {
        List<Chart> charts = new ArrayList<>();
        if (outcome.estimatedMisses().length > 0) {
            charts.add(misses(run, outcome.estimatedMisses()));
        }
        if (run.probes().containsKey(Probe.LEAF)) {
            charts.add(histograms(
                    "The leaves whose paths were read",
                    "Both should be level, whatever was asked for.",
                    "Leaf",
                    "% of accesses",
                    run,
                    rival,
                    recording -> probe(recording, Probe.LEAF)));
        }
        if (run.probes().containsKey(Probe.STASH_BLOCKS)) {
            charts.add(new Chart(
                    "The stash",
                    "The most blocks left after a round's evictions. The store cannot see this; it should not grow.",
                    "Round",
                    "Blocks",
                    Chart.Style.LINES,
                    List.of(stash(run), stash(rival))));
        }
        if (run.view().volume()) {
            charts.add(offsets(run));
            charts.add(offsets(rival));
        }
        return charts;
    }

    private static Chart.Series byRank(String name, boolean reference, double[] counts) {
        double[] sorted =
                Arrays.stream(counts).filter(count -> count > 0).sorted().toArray();
        double[] ranks = IntStream.rangeClosed(0, RANK_POINTS)
                .mapToDouble(i -> Math.rint(Math.pow(sorted.length, (double) i / RANK_POINTS)))
                .distinct()
                .toArray();
        return new Chart.Series(
                name,
                reference,
                ranks,
                Arrays.stream(ranks)
                        .map(rank -> sorted[sorted.length - (int) rank])
                        .toArray());
    }

    /**
     * Returns the ages of the objects read in the second half of the run, by which time the objects from formatting are
     * gone.
     */
    private static int[] agesOf(Recording run) {
        return IntStream.range(run.rounds() / 2, run.rounds())
                .flatMap(now ->
                        Arrays.stream(run.view().rounds().get(now).writtenIn()).map(written -> now - written))
                .toArray();
    }

    private static Chart histograms(
            String title,
            String caption,
            String xLabel,
            String yLabel,
            Recording run,
            Recording rival,
            Function<Recording, int[]> measure) {
        List<Recording> runs = List.of(run, rival);
        List<int[]> values = runs.stream().map(measure).toList();
        int range = 1 + values.stream().flatMapToInt(Arrays::stream).max().orElse(0);
        // A power of two, so that the leaves of a tree fill every bin alike.
        int width = Integer.highestOneBit(Math.max(1, 2 * range / BINS));
        int bins = (range + width - 1) / width;
        List<Chart.Series> series = new ArrayList<>();
        for (int i = 0; i < runs.size(); i++) {
            double[] shares = new double[bins + 1];
            for (int value : values.get(i)) {
                shares[value / width] += 100.0 / values.get(i).length;
            }
            double[] edges = IntStream.rangeClosed(0, bins)
                    .mapToDouble(bin -> (double) bin * width)
                    .toArray();
            series.add(new Chart.Series(runs.get(i).sequence().name(), false, edges, shares));
        }
        return new Chart(title, caption, xLabel, yLabel, Chart.Style.HISTOGRAM, series);
    }

    private static Chart misses(Recording run, double[] estimates) {
        int from = Math.max(0, run.rounds() - MISS_ROUNDS);
        double[] rounds =
                IntStream.range(0, run.rounds() - from).asDoubleStream().toArray();
        double[] truth = Arrays.stream(probe(run, Probe.CACHE_MISSES), from, run.rounds())
                .asDoubleStream()
                .toArray();
        return new Chart(
                "Cache misses, as the store estimates them",
                "The last rounds of " + run.sequence().name() + ". The estimate uses only the store's own record.",
                "Round",
                "Misses",
                Chart.Style.LINES,
                List.of(
                        new Chart.Series("estimate", false, rounds, Arrays.copyOfRange(estimates, from, run.rounds())),
                        new Chart.Series("truth", true, rounds, truth)));
    }

    private static Chart.Series stash(Recording run) {
        int[] sizes = probe(run, Probe.STASH_BLOCKS);
        int stride = Math.max(1, sizes.length / TIME_POINTS);
        double[] peaks = new double[(sizes.length + stride - 1) / stride];
        for (int i = 0; i < sizes.length; i++) {
            peaks[i / stride] = Math.max(peaks[i / stride], sizes[i]);
        }
        double[] rounds = IntStream.range(0, peaks.length)
                .mapToDouble(i -> (double) i * stride)
                .toArray();
        return new Chart.Series(run.sequence().name(), false, rounds, peaks);
    }

    private static Chart offsets(Recording run) {
        List<Observation> rounds = run.view().rounds();
        long writes = rounds.stream().mapToLong(round -> round.written().length).sum();
        long stride = 1 + writes / OFFSET_DOTS;
        DoubleList x = new DoubleArrayList();
        DoubleList y = new DoubleArrayList();
        SplittableRandom chance = new SplittableRandom(0);
        for (int now = 0; now < rounds.size(); now++) {
            for (int slot : rounds.get(now).written()) {
                if (chance.nextLong(stride) == 0) {
                    x.add(now);
                    y.add(slot);
                }
            }
        }
        String name = run.sequence().name();
        return new Chart(
                "Written offsets: " + name,
                "A sample of the slots that changed. If workloads give the same picture, snapshots do not tell them apart.",
                "Round",
                "Slot",
                Chart.Style.DOTS,
                List.of(new Chart.Series(name, false, x.toDoubleArray(), y.toDoubleArray())));
    }

    private static int[] probe(Recording run, Probe probe) {
        return run.probes().getOrDefault(probe, new int[0]);
    }
}
