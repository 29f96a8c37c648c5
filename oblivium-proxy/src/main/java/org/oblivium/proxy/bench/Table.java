package org.oblivium.proxy.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A report as text, with a column for each server. */
final class Table {
    private static final double MIB = 1 << 20;

    private final List<Result> results;
    private final List<String> lines = new ArrayList<>();

    private Table(List<Result> results) {
        this.results = results;
    }

    static String of(Report report) {
        Table table = new Table(report.results());
        table.lines.addAll(List.of(report.describeWorkload(), ""));
        table.row("", "%s", Result::name);
        table.row("Requests a second", "%,.0f", Result::throughput);
        table.row(
                "Plain Redis is faster by",
                "%,.1fx",
                result -> report.ratio(result).stream().boxed().findAny().orElse(null));
        table.ceiling("Ceiling, requests a second", "%,.0f", (result, ceiling) -> ceiling.throughput());
        table.ceiling(
                "Share of the ceiling",
                "%.0f%%",
                (result, ceiling) -> 100 * result.throughput() / ceiling.throughput());
        table.row("Latency, ms: p50", "%,.2f", result -> result.latencyMillis(50));
        table.row("             p90", "%,.2f", result -> result.latencyMillis(90));
        table.row("             p99", "%,.2f", result -> result.latencyMillis(99));
        table.row("             p99.9", "%,.2f", result -> result.latencyMillis(99.9));
        table.row("             most", "%,.2f", result -> result.latencyMillis(100));
        table.traffic("Bytes to Redis, a request", "%,.0f", Result.Traffic::sent);
        table.traffic("Bytes from Redis, a request", "%,.0f", Result.Traffic::received);
        table.traffic("Redis commands, a request", "%,.3f", Result.Traffic::commands);
        table.node("Bytes to the node, a request", Result.Traffic::sent);
        table.node("Bytes from the node, a request", Result.Traffic::received);
        table.proxy("Rounds, a request", "%,.4f", result -> result.perRequest(result.rounds()));
        table.proxy("Requests in a round", "%,.1f", result -> 1 / result.perRequest(Math.max(1, result.rounds())));
        table.row(
                "CPU us a request: clients",
                "%,.1f",
                result -> result.perRequest(result.cpu().clients()) / 1000);
        table.proxy(
                "                  proxy",
                "%,.1f",
                result -> result.perRequest(result.cpu().proxy()) / 1000);
        table.row(
                "                  store",
                "%,.1f",
                result -> result.perRequest(result.cpu().store()) / 1000);
        table.proxy("Proxy's live heap, MiB", "%,.1f", result -> result.liveHeapBytes() / MIB);
        table.proxy("Journal, MiB", "%,.1f", result -> last(result).journalBytes() / MIB);
        table.row("Store, MiB", "%,.1f", result -> last(result).storeBytes() / MIB);
        table.row(
                "Due but never sent",
                "%,d",
                result -> result.run().unsent() == 0 ? null : result.run().unsent());
        return String.join("\n", table.lines) + "\n";
    }

    static String line(Result.Sample sample) {
        return String.format(
                Locale.ROOT,
                "%,.0f s: %,.0f/s, p99.9 %,.1f ms, heap %,.0f MiB, journal %,.0f MiB, store %,.0f MiB",
                sample.seconds(),
                sample.throughput(),
                sample.p999Millis(),
                sample.heapBytes() / MIB,
                sample.journalBytes() / MIB,
                sample.storeBytes() / MIB);
    }

    private static Result.Sample last(Result result) {
        return result.samples().get(result.samples().size() - 1);
    }

    private void proxy(String title, String format, Function<Result, Object> figure) {
        row(title, format, result -> result.subject() == null ? null : figure.apply(result));
    }

    private void traffic(String title, String format, Function<Result.Traffic, Long> amount) {
        row(
                title,
                format,
                result -> result.traffic() == null ? null : result.perRequest(amount.apply(result.traffic())));
    }

    private void node(String title, Function<Result.Traffic, Long> amount) {
        ceiling(
                title,
                "%,.0f",
                (result, ceiling) ->
                        result.subject() != null && result.subject().store() == Subject.StoreKind.NODE
                                ? (Object) ((double) amount.apply(ceiling.traffic()) / ceiling.requests())
                                : null);
    }

    private void ceiling(String title, String format, CeilingFigure figure) {
        row(title, format, result -> result.ceiling() == null ? null : figure.of(result, result.ceiling()));
    }

    /** A row that no server has a figure for is left out. */
    private void row(String title, String format, Figure figure) {
        StringBuilder line = new StringBuilder(String.format("%-30s", title));
        boolean any = false;
        for (Result result : results) {
            Object value = figure.of(result);
            any |= value != null;
            line.append(String.format(" %12s", value == null ? "-" : String.format(Locale.ROOT, format, value)));
        }
        if (any) {
            lines.add(line.toString());
        }
    }

    private interface Figure {
        @Nullable
        Object of(Result result);
    }

    private interface CeilingFigure {
        @Nullable
        Object of(Result result, Result.Ceiling ceiling);
    }
}
