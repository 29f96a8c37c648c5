package org.oblivium.audit;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.harness.Client;
import org.oblivium.harness.Outcome;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;

/** What {@code oblivium audit} finds with its defaults. Its seed is fixed, and {@code encrypt-only} is the control. */
class AuditTest {
    /** A real Redis reads the JSON, so that our writer is checked by another's parser. */
    private static final String FLATTEN = """
            local report, rows = cjson.decode(ARGV[1]), {}
            assert(report.version == 1)
            for _, scheme in ipairs(report.schemes) do
              for _, run in ipairs(scheme.runs) do
                for attack, score in pairs(run.attacks) do
                  assert(score.low <= score.success and score.success <= score.high)
                  rows[#rows + 1] = table.concat({scheme.name, run.workload, attack, score.low, tostring(score.beats_guessing)}, ' ')
                end
              end
            end
            return table.concat(rows, ',')
            """;

    private record Cell(String scheme, String workload, String attack, double low, boolean wins) {}

    @TempDir
    static Path folder;

    private static String summary;
    private static String page;
    private static List<Cell> cells;

    @BeforeAll
    static void audit() throws IOException {
        summary = Outcome.of(
                        Map.of("JAVA_OPTS", ""), Proxy.LAUNCHER, "audit", "--out", folder.resolve("oblivium-audit"))
                .success();
        page = Files.readString(folder.resolve("oblivium-audit/report.html"));
        try (Redis redis = new Redis().start();
                Client client = redis.client()) {
            String rows =
                    client.text("EVAL", FLATTEN, 0, Files.readString(folder.resolve("oblivium-audit/report.json")));
            cells = Arrays.stream(rows.split(","))
                    .map(row -> row.split(" "))
                    .map(row -> new Cell(row[0], row[1], row[2], Double.parseDouble(row[3]), row[4].equals("true")))
                    .toList();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "encrypt-only, hot-key, frequency, 0.7",
        "encrypt-only, zipf, frequency, 0.6",
        "encrypt-only, markov, co-occurrence, 0.95",
        "encrypt-only, zipf, linking, 0.95",
        "encrypt-only, uniform, read-or-write, 0.9",
        "encrypt-only, read-heavy, workload, 0.95",
        "encrypt-only, zipf, snapshot, 0.9",
        "pancake, markov, co-occurrence, 0.55",
        "waffle, zipf, cache-misses, 0.85",
        "waffle, zipf, workload, 0.9",
        "ortoa, zipf, frequency, 0.6",
        "sqoram, read-heavy, workload, 0.6"
    })
    void attacksFindWhatSchemesAdmit(String scheme, String workload, String attack, double least) {
        assertThat(cells(scheme, attack))
                .filteredOn(cell -> cell.workload().equals(workload))
                .singleElement()
                .matches(cell -> cell.wins() && cell.low() > least);
    }

    @ParameterizedTest
    @CsvSource({
        "treebeard, .*, 24",
        "ortoa, read-or-write, 6",
        "two-round, read-or-write, 6",
        "sqoram, snapshot, 5",
        "pancake, frequency|read-or-write, 12",
        "waffle, frequency|co-occurrence|read-or-write, 13"
    })
    void noAttackBeatsGuessingAtWhatASchemeHides(String scheme, String attacks, int tried) {
        assertThat(cells(scheme, attacks)).hasSizeGreaterThanOrEqualTo(tried).noneMatch(Cell::wins);
    }

    @Test
    void theSummaryMarksTheAttacksThatWon() {
        assertThat(summary)
                .containsPattern("(?m)^encrypt-only( +\\d+%\\*){5} +- +\\d+%\\*$")
                .containsPattern("(?m)^treebeard( +\\d+% ){5}")
                .containsPattern("(?m)^sqoram .*snapshots only");
    }

    @Test
    void theReportLoadsInABrowserWithNoErrorAndNoRequest() throws Exception {
        Browser browser = Browser.open(page, folder);
        assertThat(browser.console()).isEmpty();
        assertThat(browser.requests()).containsExactly("/report.html");
        assertThat(browser.document())
                .contains(
                        "How often each label is read",
                        "Alpha: zipf against uniform",
                        "Alpha: markov against shuffled",
                        "The leaves whose paths were read",
                        "The stash",
                        "Written offsets: zipf");

        Browser control =
                Browser.open(page.replace("</main>", "<img src='/pixel'><svg><path d='MNaN'/></svg></main>"), folder);
        assertThat(control.console()).anyMatch(line -> line.contains("/pixel")).anyMatch(line -> line.contains("NaN"));
    }

    /** The README's plot is the report's first. */
    @Test
    void thePlotInTheDocsHasTheReportsLines() throws IOException {
        String plot = page.substring(page.indexOf("<svg"), page.indexOf("</svg>")) + "</svg>\n";
        Path image = Proxy.ROOT.resolve("docs/images/label-frequencies.svg");
        if (System.getProperty("oblivium.rewrite") != null) {
            Files.writeString(image, plot);
        }
        assertThat(Files.readString(image).replaceAll("<[^>]*>", ""))
                .as("rewrite it with -Doblivium.rewrite")
                .isEqualTo(plot.replaceAll("<[^>]*>", ""));
    }

    @ParameterizedTest
    @CsvSource({
        "--scheme=oram, --scheme must be one of",
        "--set=waffle.batch-size=2500, workload zipf has 8192 blocks",
        "--trace=missing.log, no such file"
    })
    void refusesBadFlagsAndWritesNothing(String flag, String message) {
        assertThat(Outcome.oblivium("audit", "--out", folder.resolve("refused"), flag)
                        .complaint(2))
                .contains(message);
        assertThat(folder.resolve("refused")).doesNotExist();
    }

    private static List<Cell> cells(String scheme, String attacks) {
        return cells.stream()
                .filter(cell -> cell.scheme().equals(scheme) && cell.attack().matches(attacks))
                .toList();
    }
}
