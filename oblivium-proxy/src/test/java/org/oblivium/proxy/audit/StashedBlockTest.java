package org.oblivium.proxy.audit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.proxy.audit.attack.Attack;
import org.oblivium.proxy.audit.attack.Score;
import org.oblivium.proxy.audit.workload.Kind;
import org.oblivium.proxy.audit.workload.Sequence;
import org.oblivium.proxy.audit.workload.Workload;

/**
 * A block has left Treebeard's stash only if its tree has just evicted. So if blocks in the stash read a random path, and
 * the others their own, keys that come back at once would favour that tree. This workload makes the most of that.
 */
class StashedBlockTest {
    /** The default A, so that each round evicts one path. */
    private static final int CLIENTS = 33;

    private static final int KEYS = 512;
    private static final int ACCESSES = 300 * CLIENTS;

    @ParameterizedTest
    @CsvSource({"treebeard, false", "encrypt-only, true"})
    void keysThatComeBackInEveryRoundLookLikeRandomOnes(String scheme, boolean leaks) {
        Sequence same = sequence("same", IntStream.range(0, ACCESSES).map(i -> i % CLIENTS));
        Sequence random = sequence("random", new SplittableRandom(1).ints(ACCESSES, 0, KEYS));
        List<Workload> workloads = List.of(new Workload("", same, random, false, List.of()));
        Plan plan = new Plan(Plan.schemesNamed(List.of(scheme)), workloads, Map.of(), CLIENTS, true, 1);
        Score score = Auditor.run(plan, done -> {})
                .schemes()
                .get(0)
                .best(Attack.WORKLOAD)
                .orElseThrow()
                .score();
        assertThat(score.beatsGuessing()).as("%s", score).isEqualTo(leaks);
    }

    private static Sequence sequence(String name, IntStream accesses) {
        int[] blocks = accesses.toArray();
        return new Sequence(
                name, KEYS, blocks, Collections.nCopies(ACCESSES, Kind.READ).toArray(Kind[]::new), blocks);
    }
}
