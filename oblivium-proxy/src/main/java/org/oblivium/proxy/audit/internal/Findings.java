package org.oblivium.proxy.audit.internal;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.oblivium.proxy.audit.attack.Score;
import org.oblivium.proxy.audit.attack.Tally;
import org.oblivium.proxy.report.Chart;

/** What the experiments have measured so far. */
final class Findings {
    private final Map<Task, Map<Evidence, Score>> scores = new EnumMap<>(Task.class);
    private final Set<Task> unscored = EnumSet.noneOf(Task.class);
    final List<Chart> charts = new ArrayList<>();

    /** The median error, in records, of the attack's estimate of a record's place in the load; NaN if it made none. */
    double placeError = Double.NaN;

    int kills;

    /** The reads that a kill cut short, and those of them whose labels the store was not asked for again in full. */
    int interruptedReads;

    int alteredReads;
    int traceCommands;
    int traceRefusals;

    void add(Task task, Evidence evidence, Tally tally) {
        tally.score()
                .ifPresentOrElse(
                        score -> scores.computeIfAbsent(task, unused -> new EnumMap<>(Evidence.class))
                                .put(evidence, score),
                        () -> unscored.add(task));
    }

    Map<Task, Map<Evidence, Score>> scores() {
        return Collections.unmodifiableMap(scores);
    }

    /** The tasks that ran, and had too few questions for a score. */
    Set<Task> unscored() {
        return Collections.unmodifiableSet(unscored);
    }
}
