package org.oblivium.proxy.audit.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.oblivium.proxy.audit.attack.Score;
import org.oblivium.proxy.report.JsonObject;

/** The results of a live audit. They hold no key, value, address or secret of the user's. */
public final class LiveReport {
    /** Fields may be added to the JSON within a version; any other change raises it. */
    private static final int VERSION = 1;

    private final LivePlan plan;
    private final Findings findings;
    private final LocalDate date;
    private final Verdict verdict;

    LiveReport(LivePlan plan, Findings findings, LocalDate date) {
        this.plan = plan;
        this.findings = findings;
        this.date = date;
        verdict = new Verdict(plan.setup(), findings);
    }

    /** Writes {@code report.html} and {@code report.json} into a folder that exists. */
    public void save(Path folder) throws IOException {
        Files.writeString(folder.resolve("report.html"), new LivePage(plan, findings, verdict, date).html());
        Files.writeString(folder.resolve("report.json"), json().toString());
    }

    /** The verdict and the scores, for a terminal. */
    public String summary() {
        StringBuilder text = new StringBuilder(
                "Verdict of " + date + " for " + plan.setup().describe() + "\n" + verdict.headline() + "\n\n");
        for (Verdict.Answer answer : verdict.answers()) {
            text.append(String.format(
                    Locale.ROOT,
                    "%-65s %s [%s]\n",
                    answer.question().text,
                    answer.reply(),
                    answer.severity().word()));
        }
        text.append("\n").append(" ".repeat(20));
        for (Evidence evidence : Evidence.values()) {
            text.append(String.format(Locale.ROOT, "%8s ", evidence.word()));
        }
        text.append(" questions\n");
        findings.scores().forEach((task, scores) -> {
            text.append(String.format(Locale.ROOT, "%-20s", task.word()));
            for (Evidence evidence : Evidence.values()) {
                Score score = scores.get(evidence);
                text.append(
                        score == null
                                ? "       - "
                                : String.format(
                                        Locale.ROOT,
                                        "%7.1f%%%s",
                                        100 * score.success(),
                                        score.beatsGuessing() ? "*" : " "));
            }
            text.append(String.format(
                    Locale.ROOT, "%10d\n", scores.values().iterator().next().trials()));
        });
        return text.append("\nEach figure is an attack's share of right answers; guessing gets 50%.\n")
                .append("* beats guessing, at 99.9% confidence.  - does not apply.")
                .toString();
    }

    private JsonObject json() {
        Setup setup = plan.setup();
        List<JsonObject> scores = new ArrayList<>();
        findings.scores()
                .forEach((task, byEvidence) -> byEvidence.entrySet().forEach(score -> scores.add(score(task, score))));
        JsonObject all = new JsonObject()
                .with(
                        "verdict",
                        new JsonObject()
                                .with("date", date.toString())
                                .with("tested", setup.describe())
                                .with("summary", verdict.headline())
                                .with(
                                        "answers",
                                        verdict.answers().stream()
                                                .map(LiveReport::answer)
                                                .toList()))
                .with("version", VERSION)
                .with("live", true)
                .with("seed", plan.seed())
                .with("confidence", Score.CONFIDENCE)
                .with("scheme", setup.scheme().name())
                .with("admits", setup.scheme().leaks())
                .with("nodes", setup.nodes())
                .with("shards", setup.shards())
                .with("records", plan.records())
                .with("settings", JsonObject.sorted(setup.settings()))
                .with("replaced_settings", setup.replaced())
                .with("skipped_experiments", plan.skipped())
                .with("attacks", scores)
                .with("unscored", findings.unscored().stream().map(Task::word).toList())
                .with("kills", findings.kills)
                .with("interrupted_reads", findings.interruptedReads)
                .with("altered_reads", findings.alteredReads)
                .with("trace_commands", findings.traceCommands)
                .with("trace_refusals", findings.traceRefusals);
        return Double.isNaN(findings.placeError) ? all : all.with("place_error", findings.placeError);
    }

    private static JsonObject answer(Verdict.Answer answer) {
        return new JsonObject()
                .with("topic", answer.question().word())
                .with("question", answer.question().text)
                .with("answer", answer.reply())
                .with("severity", answer.severity().word())
                .with("reasons", answer.reasons())
                .with("remedies", answer.remedies());
    }

    private JsonObject score(Task task, Map.Entry<Evidence, Score> entry) {
        Score score = entry.getValue();
        return new JsonObject()
                .with("name", task.word())
                .with("evidence", entry.getKey().word())
                .with("topic", task.question.word())
                .with("control", verdict.isControl(task))
                .with("trials", score.trials())
                .with("success", score.success())
                .with("low", score.low())
                .with("high", score.high())
                .with("guessing", Score.GUESSING)
                .with("beats_guessing", score.beatsGuessing());
    }
}
