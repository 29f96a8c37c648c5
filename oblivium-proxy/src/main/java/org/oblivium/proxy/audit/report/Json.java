package org.oblivium.proxy.audit.report;

import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.oblivium.proxy.audit.attack.Score;
import org.oblivium.proxy.audit.workload.Workload;

/** The report as JSON. Fields may be added within a version; any other change raises it. */
final class Json {
    private static final int VERSION = 1;

    /** An object's members, which keep their order. */
    private record Members(Map<String, Object> values) {
        Members() {
            this(new LinkedHashMap<>());
        }

        Members with(String name, Object value) {
            values.put(name, value);
            return this;
        }
    }

    private Json() {}

    static String of(Report report) {
        Members all = new Members()
                .with("version", VERSION)
                .with("seed", report.seed())
                .with("clients", report.clients())
                .with("cold_start", !report.warm())
                .with("confidence", Score.CONFIDENCE)
                .with(
                        "workloads",
                        report.workloads().stream().map(Json::workload).toList())
                .with("schemes", report.schemes().stream().map(Json::scheme).toList())
                .with("busiest_keys", report.keys().stream().map(Json::key).toList());
        return write(all, "\n") + "\n";
    }

    private static Members workload(Workload workload) {
        return new Members()
                .with("name", workload.name())
                .with("description", workload.description())
                .with("rival", workload.rival().name())
                .with("blocks", workload.sequence().capacity())
                .with("accesses", workload.sequence().length());
    }

    private static Members scheme(SchemeReport scheme) {
        return new Members()
                .with("name", scheme.name())
                .with("admits", scheme.leaks())
                .with("attacker_sees", scheme.snapshotsOnly() ? "snapshots" : "traffic")
                .with("settings", new Members(new TreeMap<>(scheme.settings())))
                .with("runs", scheme.rows().stream().map(Json::run).toList());
    }

    private static Members run(SchemeReport.Row row) {
        Members attacks = new Members();
        row.outcome()
                .scores()
                .forEach((attack, score) -> attacks.with(
                        attack.word(),
                        new Members()
                                .with("trials", score.trials())
                                .with("success", score.success())
                                .with("low", score.low())
                                .with("high", score.high())
                                .with("guessing", Score.GUESSING)
                                .with("beats_guessing", score.beatsGuessing())));
        return new Members()
                .with("workload", row.workload())
                .with("round_accesses", row.roundAccesses())
                .with("objects_per_access", row.objectsPerAccess())
                .with("attacks", attacks);
    }

    private static Members key(Report.Key key) {
        Members members = new Members().with("rank", key.rank());
        key.name().ifPresent(name -> members.with("name", name));
        return members.with("share", key.share()).with("recognised_under", key.recognisedUnder());
    }

    private static String write(Object value, String margin) {
        String inner = margin + "  ";
        if (value instanceof Members members) {
            return enclose(
                    "{",
                    members.values().entrySet().stream()
                            .map(member -> quote(member.getKey()) + ": " + write(member.getValue(), inner)),
                    margin,
                    "}");
        } else if (value instanceof List<?> items) {
            return enclose("[", items.stream().map(item -> write(item, inner)), margin, "]");
        } else if (value instanceof Double number) {
            return String.format(Locale.ROOT, "%.4f", number);
        }
        return value instanceof String text ? quote(text) : value.toString();
    }

    private static String enclose(String open, Stream<String> items, String margin, String close) {
        String body = items.map(item -> margin + "  " + item).collect(Collectors.joining(","));
        return open + (body.isEmpty() ? "" : body + margin) + close;
    }

    private static String quote(String text) {
        return text.chars()
                .mapToObj(c -> c < ' ' || c > '~' || c == '"' || c == '\\'
                        ? "\\u" + HexFormat.of().toHexDigits((char) c)
                        : Character.toString(c))
                .collect(Collectors.joining("", "\"", "\""));
    }
}
