package org.oblivium.proxy.audit.internal;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.oblivium.proxy.audit.attack.Score;

/** The significance test, on made-up rounds whose times drift, stall, and are longer for the second of each pair. */
class MarkingTest {
    private static final int PAIRS = 600;

    @Test
    void aNoisyMachineIsNoLeak() {
        assertThat(IntStream.range(0, 50).mapToObj(seed -> scores(seed, 0)).flatMap(scores -> scores.values().stream()))
                .hasSize(150)
                .noneMatch(Score::beatsGuessing);
    }

    @Test
    void aWriteThatIsATenthLaterIsFoundByItsTimingAlone() {
        Map<Evidence, Score> scores = scores(1, 100);
        assertThat(scores.keySet())
                .filteredOn(evidence -> requireNonNull(scores.get(evidence)).beatsGuessing())
                .containsExactly(Evidence.TIMING);
    }

    /** At a constant rate the store cannot count accesses, so no feature may follow from their number. */
    @Test
    void theAgesOfLabelsDoNotDependOnTheNumberOfAccesses() {
        WireRound round = new WireRound(0, 0);
        round.read.add(7);
        LabelHistory idle = new LabelHistory();
        LabelHistory busy = new LabelHistory();
        idle.add(List.of(round), 0);
        busy.add(List.of(round), 0);
        assertThat(busy.add(List.of(round), 1000).features())
                .isEqualTo(idle.add(List.of(round), 1).features());
    }

    private static Map<Evidence, Score> scores(long seed, long leakNanos) {
        SplittableRandom random = new SplittableRandom(seed);
        double[] secrets = new double[2 * PAIRS];
        IntStream.range(0, PAIRS).forEach(pair -> secrets[2 * pair + random.nextInt(2)] = 1);
        LabelHistory history = new LabelHistory();
        List<Map<Evidence, double[]>> trials = new ArrayList<>();
        for (int i = 0; i < secrets.length; i++) {
            WireRound round = new WireRound(0, 0);
            random.longs(random.nextInt(5, 10), 0, 1000).forEach(round.read::add);
            round.written.addAll(round.read);
            long stall = random.nextInt(20) == 0 ? 1_000_000 : 0;
            round.writeStart =
                    1000 - i / 10 + 30 * (i % 2) + random.nextInt(200) + stall + (long) secrets[i] * leakNanos;
            round.writeEnd = round.writeStart;
            trials.add(new Observation(List.of(round), i, history.add(List.of(round), i), false).features());
        }
        Findings findings = new Findings();
        Marking.mark(findings, Task.READ_OR_WRITE, trials, secrets);
        return requireNonNull(findings.scores().get(Task.READ_OR_WRITE));
    }
}
