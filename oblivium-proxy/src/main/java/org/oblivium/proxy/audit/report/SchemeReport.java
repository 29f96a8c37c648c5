package org.oblivium.proxy.audit.report;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.oblivium.proxy.audit.attack.Attack;
import org.oblivium.proxy.audit.attack.Outcome;
import org.oblivium.proxy.audit.attack.Score;
import org.oblivium.proxy.report.Chart;

/**
 * The results for one scheme.
 *
 * @param leaks what the scheme admits that the store learns
 * @param settings those that the user gave
 * @param frequencies its line in the plot that compares all schemes, if its reads can be seen
 */
public record SchemeReport(
        String name,
        String leaks,
        Map<String, String> settings,
        List<Row> rows,
        List<Chart> charts,
        List<Chart.Series> frequencies) {
    /** The results on one workload. */
    public record Row(String workload, int roundAccesses, double objectsPerAccess, Outcome outcome) {}

    /** An attack's score on one workload. */
    public record Finding(String workload, Score score) {}

    /** Whether the scheme claims to resist snapshots alone, and so was attacked without its reads. */
    boolean snapshotsOnly() {
        return frequencies.isEmpty();
    }

    /** The workload on which the attack is surest to have done well. */
    public Optional<Finding> best(Attack attack) {
        return rows.stream()
                .flatMap(row -> Stream.ofNullable(row.outcome().scores().get(attack))
                        .map(score -> new Finding(row.workload(), score)))
                .max(Comparator.comparingDouble(finding -> finding.score().low()));
    }
}
