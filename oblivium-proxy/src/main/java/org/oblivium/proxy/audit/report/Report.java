package org.oblivium.proxy.audit.report;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.oblivium.proxy.audit.attack.Attack;
import org.oblivium.proxy.audit.workload.Workload;

/**
 * The results of an audit.
 *
 * @param watched the busiest blocks of the first workload, busiest first
 */
public record Report(
        long seed, int clients, boolean warm, List<Workload> workloads, int[] watched, List<SchemeReport> schemes) {
    /**
     * One of the busiest blocks.
     *
     * @param name its key, if the user asked for names
     * @param recognisedUnder the schemes under which an attack could pick out its accesses
     */
    record Key(int rank, Optional<String> name, double share, List<String> recognisedUnder) {}

    /** Writes {@code report.html} and {@code report.json} into a folder that exists. */
    public void save(Path folder) throws IOException {
        Files.writeString(folder.resolve("report.html"), new Page(this).html());
        Files.writeString(folder.resolve("report.json"), Json.of(this));
    }

    /** A table for a terminal, of each attack's best score against each scheme. */
    public String summary() {
        int width = schemes.stream()
                .mapToInt(scheme -> scheme.name().length())
                .max()
                .orElse(0);
        StringBuilder text = new StringBuilder(" ".repeat(width));
        Arrays.stream(Attack.values()).forEach(attack -> text.append("  ").append(attack.word()));
        for (SchemeReport scheme : schemes) {
            text.append('\n')
                    .append(scheme.name())
                    .append(" ".repeat(width - scheme.name().length()));
            for (Attack attack : Attack.values()) {
                String cell = scheme.best(attack)
                        .map(SchemeReport.Finding::score)
                        .map(score -> Math.round(100 * score.success()) + (score.beatsGuessing() ? "%*" : "% "))
                        .orElse("- ");
                text.append(" ".repeat(attack.word().length() + 2 - cell.length()))
                        .append(cell);
            }
            text.append(scheme.snapshotsOnly() ? "  (from snapshots only)" : "");
        }
        return text.append("\n\nEach figure is an attack's best share of right answers; guessing gets 50%.\n")
                .append("* beats guessing, at 99.9% confidence.  - does not apply, or had too few questions.")
                .toString();
    }

    List<Key> keys() {
        Workload first = workloads.get(0);
        double[] counts = first.sequence().counts();
        return IntStream.range(0, watched.length)
                .mapToObj(i -> new Key(
                        i + 1,
                        first.keyNames().isEmpty()
                                ? Optional.empty()
                                : Optional.of(first.keyNames().get(watched[i])),
                        counts[watched[i]] / first.sequence().length(),
                        schemes.stream()
                                .filter(scheme -> scheme.rows()
                                        .get(0)
                                        .outcome()
                                        .recognised()
                                        .contains(watched[i]))
                                .map(SchemeReport::name)
                                .toList()))
                .toList();
    }
}
