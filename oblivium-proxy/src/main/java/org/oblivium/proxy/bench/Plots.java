package org.oblivium.proxy.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import org.oblivium.proxy.report.Chart;
import org.oblivium.proxy.report.Sheet;

/** A report as SVG: throughput and latency, and at a fixed rate the course of the run too. */
final class Plots {
    private static final double MIB = 1 << 20;

    private Plots() {}

    static String of(Report report) {
        List<Result> results = report.results();
        Sheet sheet = new Sheet()
                .add("Requests a second", report.describeWorkload(), bars(report))
                .add(latency(results));
        if (report.plan().workload().rate() > 0) {
            sheet.add(course(results, "The 99.9th percentile of latency", "ms", Result.Sample::p999Millis))
                    .add(course(results, "The proxy's heap after collection", "MiB", at -> at.heapBytes() / MIB))
                    .add(course(results, "The journal and its snapshots", "MiB", at -> at.journalBytes() / MIB))
                    .add(course(results, "The store", "MiB", at -> at.storeBytes() / MIB));
        }
        return sheet.toString();
    }

    private static List<Sheet.Bar> bars(Report report) {
        List<Sheet.Bar> bars = new ArrayList<>();
        for (Result result : report.results()) {
            StringBuilder label = new StringBuilder(count(result.throughput()));
            if (result.subject() != null) {
                report.ratio(result)
                        .ifPresent(ratio -> label.append(String.format(Locale.ROOT, " (Redis: %,.1fx)", ratio)));
            }
            bars.add(new Sheet.Bar(result.name(), result.throughput(), label.toString(), false));
            if (result.ceiling() != null) {
                double max = result.ceiling().throughput();
                bars.add(new Sheet.Bar("its ceiling", max, count(max), true));
            }
        }
        return bars;
    }

    private static String count(double value) {
        return String.format(Locale.ROOT, "%,.0f", value);
    }

    private static Chart latency(List<Result> results) {
        double[] oneIn = DoubleStream.iterate(0.1, power -> power < 3.01, power -> power + 0.1)
                .map(power -> Math.min(1000, Math.pow(10, power)))
                .toArray();
        return new Chart(
                "Latency",
                "",
                "One request in so many takes longer: 100 is p99, and 1,000 is p99.9",
                "Microseconds",
                Chart.Style.LOGARITHMIC,
                results.stream()
                        .map(result -> series(
                                result,
                                oneIn,
                                DoubleStream.of(oneIn).map(count -> 1000 * result.latencyMillis(100 - 100 / count))))
                        .toList());
    }

    private static Chart course(List<Result> results, String title, String unit, ToDoubleFunction<Result.Sample> y) {
        return new Chart(
                title,
                "",
                "Seconds",
                unit,
                Chart.Style.LINES,
                results.stream()
                        .map(result -> series(
                                result,
                                result.samples().stream()
                                        .mapToDouble(Result.Sample::seconds)
                                        .toArray(),
                                result.samples().stream().mapToDouble(y)))
                        .toList());
    }

    private static Chart.Series series(Result result, double[] x, DoubleStream y) {
        return new Chart.Series(result.name(), result.subject() == null, x, y.toArray());
    }
}
