package org.oblivium.proxy.audit.internal;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * What the store saw of one trial. Nothing here comes from the client's side: not when a command was sent, nor when its
 * reply came. A feature that a trial lacks, such as the time of a write that never happened, is NaN.
 *
 * @param moment the number of accesses before the trial
 * @param constantRate whether the proxy decides when a trial's first round opens. Otherwise the client does, and the time
 *     up to that round says nothing of the proxy.
 */
record Observation(List<WireRound> rounds, int moment, LabelHistory.Ages ages, boolean constantRate) {
    Map<Evidence, double[]> features() {
        return Map.of(Evidence.COUNTS, counts(), Evidence.LABELS, ages.features(), Evidence.TIMING, timing());
    }

    long[] labelsRead() {
        return rounds.stream().flatMapToLong(round -> round.read.longStream()).toArray();
    }

    private double[] counts() {
        return new double[] {
            rounds.size(),
            rounds.stream().filter(round -> !round.written.isEmpty()).count(),
            rounds.stream().mapToInt(round -> round.connection).distinct().count(),
            each(round -> round.read.size()).sum(),
            each(round -> round.read.size()).findFirst().orElse(0),
            each(round -> round.read.size()).min().orElse(0),
            each(round -> round.read.size()).max().orElse(0),
            each(round -> round.written.size()).sum(),
            each(round -> round.deleted.size()).sum(),
            each(round -> round.bytesWritten).sum(),
            each(round -> round.bytesReturned).sum()
        };
    }

    private double[] timing() {
        double[] starts = each(round -> round.readStart - rounds.get(0).readStart)
                .sorted()
                .toArray();
        double[] gaps = IntStream.range(1, starts.length)
                .mapToDouble(i -> starts[i] - starts[i - 1])
                .toArray();
        return new double[] {
            readToWrite(),
            median(writing(round -> round.writeStart - round.replyEnd)),
            writing(round -> round.writeStart - round.replyEnd).max().orElse(Double.NaN),
            median(writing(round -> round.writeEnd - round.writeStart)),
            median(each(round -> round.readEnd - round.readStart)),
            median(Arrays.stream(gaps)),
            Arrays.stream(gaps).max().orElse(Double.NaN),
            constantRate ? each(round -> round.sincePrevious).max().orElse(Double.NaN) : Double.NaN,
            Arrays.stream(starts).max().orElse(Double.NaN)
        };
    }

    /** The median time from a round's read to its write. */
    private double readToWrite() {
        return median(writing(round -> round.writeStart - round.readStart));
    }

    private DoubleStream each(ToDoubleFunction<WireRound> figure) {
        return rounds.stream().mapToDouble(figure);
    }

    private DoubleStream writing(ToDoubleFunction<WireRound> figure) {
        return rounds.stream().filter(round -> !round.written.isEmpty()).mapToDouble(figure);
    }

    /** NaN if there are no values. */
    static double median(DoubleStream values) {
        double[] sorted = values.sorted().toArray();
        return sorted.length == 0 ? Double.NaN : sorted[sorted.length / 2];
    }
}
