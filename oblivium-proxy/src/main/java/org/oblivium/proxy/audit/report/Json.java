package org.oblivium.proxy.audit.report;

import org.oblivium.proxy.audit.attack.Score;
import org.oblivium.proxy.audit.workload.Workload;
import org.oblivium.proxy.report.JsonObject;

/** The report as JSON. Fields may be added within a version; any other change raises it. */
final class Json {
    private static final int VERSION = 1;

    private Json() {}

    static String of(Report report) {
        JsonObject all = new JsonObject()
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
        return all.toString();
    }

    private static JsonObject workload(Workload workload) {
        return new JsonObject()
                .with("name", workload.name())
                .with("description", workload.description())
                .with("rival", workload.rival().name())
                .with("blocks", workload.sequence().capacity())
                .with("accesses", workload.sequence().length());
    }

    private static JsonObject scheme(SchemeReport scheme) {
        return new JsonObject()
                .with("name", scheme.name())
                .with("admits", scheme.leaks())
                .with("attacker_sees", scheme.snapshotsOnly() ? "snapshots" : "traffic")
                .with("settings", JsonObject.sorted(scheme.settings()))
                .with("runs", scheme.rows().stream().map(Json::run).toList());
    }

    private static JsonObject run(SchemeReport.Row row) {
        JsonObject attacks = new JsonObject();
        row.outcome()
                .scores()
                .forEach((attack, score) -> attacks.with(
                        attack.word(),
                        new JsonObject()
                                .with("trials", score.trials())
                                .with("success", score.success())
                                .with("low", score.low())
                                .with("high", score.high())
                                .with("guessing", Score.GUESSING)
                                .with("beats_guessing", score.beatsGuessing())));
        return new JsonObject()
                .with("workload", row.workload())
                .with("round_accesses", row.roundAccesses())
                .with("objects_per_access", row.objectsPerAccess())
                .with("attacks", attacks);
    }

    private static JsonObject key(Report.Key key) {
        JsonObject members = new JsonObject().with("rank", key.rank());
        key.name().ifPresent(name -> members.with("name", name));
        return members.with("share", key.share()).with("recognised_under", key.recognisedUnder());
    }
}
