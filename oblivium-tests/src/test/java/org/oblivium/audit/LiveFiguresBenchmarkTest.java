package org.oblivium.audit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.harness.Outcome;
import org.oblivium.harness.Proxy;

/**
 * Measures the live audit's table in the threat model, one column at a time, and writes it there with
 * {@code -Doblivium.rewrite}. {@code -Doblivium.columns} and {@code -Doblivium.experiments} take names with commas, and
 * leave the other cells as they are.
 */
@Tag("benchmark")
class LiveFiguresBenchmarkTest {
    private static final Path PAGE = Proxy.ROOT.resolve("docs/security.md");
    private static final Pattern SCORE = Pattern.compile("([\\d.]+)%(\\*?)");

    @ParameterizedTest
    @Timeout(value = 30, unit = TimeUnit.MINUTES)
    @CsvSource({
        "2, encrypt-only, --scheme=encrypt-only",
        "3, waffle, --scheme=waffle",
        "4, pancake, --scheme=pancake",
        "5, ortoa, --scheme=ortoa --block-size=16 --questions=400",
        "6, treebeard, --scheme=treebeard",
        "7, shards, --scheme=treebeard --shards=2",
        "8, constant-rate, --scheme=treebeard --set=round-interval=20 --questions=100"
    })
    void measuresAColumn(int column, String name, String flags, @TempDir Path folder) throws IOException {
        assumeTrue(
                List.of(System.getProperty("oblivium.columns", name).split(",")).contains(name));
        List<String> words =
                new ArrayList<>(List.of(Proxy.LAUNCHER, "audit", "--live", "--block-size=64", "--out=" + folder));
        words.addAll(List.of(flags.split(" ")));
        if (System.getProperty("oblivium.experiments") != null) {
            words.add("--experiment=" + System.getProperty("oblivium.experiments"));
        }
        String summary = Outcome.of(Map.of("JAVA_OPTS", ""), words.toArray()).success();
        System.out.println(summary);
        assertThat(summary).doesNotContain("Do not rely on this run");
        if (System.getProperty("oblivium.rewrite") != null) {
            Files.write(
                    PAGE,
                    Files.readAllLines(PAGE).stream()
                            .map(line -> withCell(line, column, summary))
                            .toList());
        }
    }

    /** A row of the table starts with an attack's name and a colon. Any other line is returned as it is. */
    private static String withCell(String line, int column, String summary) {
        Matcher row = Pattern.compile("\\| `([a-z-]+)`: ").matcher(line);
        if (!row.lookingAt()) {
            return line;
        }
        String[] cells = line.split("\\|", -1);
        summary.lines()
                .filter(scores -> scores.startsWith(row.group(1) + " "))
                .forEach(scores -> cells[column] = SCORE.matcher(scores)
                        .results()
                        .map(score -> {
                            String bold = score.group(2).isEmpty() ? "" : "**";
                            return bold + Math.round(Double.parseDouble(score.group(1))) + bold;
                        })
                        .collect(Collectors.joining("/", " ", " ")));
        return String.join("|", cells);
    }
}
