package org.oblivium.proxy.audit.attack;

import java.util.Arrays;
import java.util.Collection;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.oblivium.proxy.audit.internal.Learner;
import org.oblivium.proxy.audit.recording.Recording;
import org.oblivium.spi.Probe;

/**
 * What the attacks made of one workload under one scheme.
 *
 * @param scores for each attack that applies and had enough questions
 * @param recognised those of the watched blocks whose accesses an attack could pick out
 * @param estimatedMisses the cache misses in each round as the attacker has them; empty without a cache
 */
public record Outcome(Map<Attack, Score> scores, Set<Integer> recognised, double[] estimatedMisses) {
    /** Runs every attack that applies. Each block in {@code watched} is also marked on its own. */
    public static Outcome of(Recording run, Recording rival, boolean correlated, int[] watched) {
        Map<Attack, Matching> matchings = new EnumMap<>(Attack.class);
        matchings.put(
                Attack.FREQUENCY,
                Matching.byFrequency(run.view(), run.sequence().sampleCounts()));
        if (correlated) {
            matchings.put(Attack.CO_OCCURRENCE, CoOccurrence.match(run.view(), run.sequence(), run.roundAccesses()));
        }
        Map<Attack, Tally> tallies = new EnumMap<>(Attack.class);
        matchings.forEach((attack, matching) -> tallies.put(attack, matching.mark(run, block -> true)));
        tallies.put(Attack.LINKING, Linking.attack(run));

        double[][] rounds = Features.ofRounds(run.view());
        tallies.put(Attack.READ_OR_WRITE, learn(rounds, run::writes).markIn(new Tally()));
        tallies.put(Attack.WORKLOAD, tellApart(rounds, Features.ofRounds(rival.view())));
        double[] estimatedMisses = {};
        int[] misses = run.probes().get(Probe.CACHE_MISSES);
        if (misses != null && misses.length == run.rounds()) {
            Learner learner = learn(rounds, round -> misses[round]);
            tallies.put(Attack.CACHE_MISSES, learner.markIn(new Tally()));
            estimatedMisses = learner.estimates();
        }
        if (run.view().volume() && writeAlike(run, rival)) {
            tallies.put(
                    Attack.SNAPSHOT, tellApart(Features.ofSnapshots(run.view()), Features.ofSnapshots(rival.view())));
        }

        Map<Attack, Score> scores = new EnumMap<>(Attack.class);
        tallies.forEach((attack, tally) -> tally.score().ifPresent(score -> scores.put(attack, score)));
        return new Outcome(scores, recognise(run, matchings.values(), watched), estimatedMisses);
    }

    private static Set<Integer> recognise(Recording run, Collection<Matching> matchings, int[] watched) {
        return Arrays.stream(watched)
                .filter(wanted -> matchings.stream()
                        .flatMap(matching -> matching.mark(run, block -> block == wanted).score().stream())
                        .anyMatch(Score::beatsGuessing))
                .boxed()
                .collect(Collectors.toSet());
    }

    private static Learner learn(double[][] rounds, IntUnaryOperator secret) {
        return new Learner(
                rounds,
                IntStream.range(0, rounds.length).map(secret).asDoubleStream().toArray());
    }

    private static Tally tellApart(double[][] one, double[][] other) {
        double[][] rows = new double[2 * Math.min(one.length, other.length)][];
        Arrays.setAll(rows, row -> (row % 2 == 0 ? one : other)[row / 2]);
        return learn(rows, row -> row % 2).markIn(new Tally());
    }

    /** No scheme hides the number of writes from snapshots, so the question is only fair if it is the same. */
    private static boolean writeAlike(Recording run, Recording rival) {
        return IntStream.range(0, Math.min(run.rounds(), rival.rounds()))
                .allMatch(round -> run.writes(round) == rival.writes(round));
    }
}
