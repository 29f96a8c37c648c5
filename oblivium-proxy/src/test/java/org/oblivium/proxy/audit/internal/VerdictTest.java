package org.oblivium.proxy.audit.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.proxy.audit.attack.Tally;

/** How scores become answers. */
class VerdictTest {
    private final Findings findings = new Findings();

    @ParameterizedTest
    @CsvSource({
        "waffle, 0, LAST_USE, LABELS, 98, HIGH, Use the scheme treebeard",
        "waffle, 0, READ_OR_WRITE, TIMING, 60, LOW, set round-interval",
        "treebeard, 0, PIPELINE, COUNTS, 70, MEDIUM, report it as a defect",
        "treebeard, 0, HOT_KEY, TIMING, 52, NONE, call for no change",
        "treebeard, 0, TRACE_READ_OR_WRITE, COUNTS, 90, HIGH, Your commands differ",
        "encrypt-only, 0, READ_OR_WRITE, COUNTS, 100, HIGH, does not try to hide changes",
        "treebeard, 0, LOAD, COUNTS, 100, BY_DESIGN, set round-interval",
        "treebeard, 20, LOAD, COUNTS, 100, HIGH, report it as a defect",
        "treebeard, 20, SLOW_COMMAND, TIMING, 100, HIGH, keeps its beat"
    })
    void aScoreGetsASeverityAndARemedy(
            String scheme,
            String interval,
            Task task,
            Evidence evidence,
            int percent,
            Severity severity,
            String remedy) {
        findings.add(task, evidence, tally(percent));
        Verdict.Answer answer =
                answer(new Setup(Map.of("scheme", scheme, "round-interval", interval), 0, 0), task.question);
        assertThat(answer.severity()).isEqualTo(severity);
        assertThat(answer.remedies()).singleElement().asString().contains(remedy);
    }

    @Test
    void aQuestionWithNoScoreIsNotCalledSafe() {
        findings.add(Task.LAST_USE, Evidence.LABELS, new Tally());
        Setup setup = new Setup(Map.of(), 0, 0);
        assertThat(answer(setup, Question.LAST_USE).severity()).isEqualTo(Severity.UNTESTED);
        assertThat(new Verdict(setup, findings).headline()).contains("4 of the 5 questions went untested");
    }

    @Test
    void aControlThatFailsCastsDoubtOnTheRun() {
        findings.add(Task.LOAD, Evidence.COUNTS, tally(50));
        assertThat(new Verdict(new Setup(Map.of(), 0, 0), findings).headline()).contains("Do not rely on this run");
    }

    @Test
    void aRetryThatDiffersIsALeak() {
        findings.interruptedReads = 4;
        findings.alteredReads = 1;
        assertThat(answer(new Setup(Map.of(), 0, 0), Question.WHICH_RECORD).severity())
                .isEqualTo(Severity.HIGH);
    }

    @Test
    void theReportOpensWithTheDateAndTreatsSettingsAsText(@TempDir Path folder) throws IOException {
        // Only a running proxy would check this value, so it reaches the report as it is.
        Setup setup = new Setup(Map.of("notify-keyspace-events", "<script>\"%s"), 0, 0);
        LivePlan plan = new LivePlan(setup, List.of("load"), null, 64, 40, 1, folder, "");
        new LiveReport(plan, findings, LocalDate.of(2030, 1, 2)).save(folder);
        assertThat(Files.readString(folder.resolve("report.html")))
                .contains(
                        "<main>\n<h1>Verdict of <time>2030-01-02</time>",
                        "&lt;script&gt;&quot;%s",
                        "This audit is partial")
                .doesNotContain("<script");
        assertThat(Files.readString(folder.resolve("report.json")))
                .startsWith("{\n  \"verdict\": {\n    \"date\": \"2030-01-02\"")
                .contains("<script>\\\"%s");
    }

    private Verdict.Answer answer(Setup setup, Question question) {
        return new Verdict(setup, findings).answers().get(question.ordinal());
    }

    private static Tally tally(int percent) {
        Tally tally = new Tally();
        for (int i = 0; i < 2000; i++) {
            tally.mark(i / 2000.0, 1, i % 100 < percent ? 1 : -1);
        }
        return tally;
    }
}
