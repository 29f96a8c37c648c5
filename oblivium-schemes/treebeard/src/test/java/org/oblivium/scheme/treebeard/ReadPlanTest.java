package org.oblivium.scheme.treebeard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.crypto.Keystream;
import org.oblivium.journal.State;
import org.oblivium.scheme.treebeard.Messages.ReadPath;
import org.oblivium.spi.ObjectId;
import org.oblivium.spi.Randomness;

class ReadPlanTest {
    private final Randomness random = new Keystream(new byte[Keystream.SEED_BYTES]);

    /** The paper prints 15.46 for batches of 5. The expected number of distinct buckets on 5 random paths is 5 x 18.74. */
    @ParameterizedTest(name = "batches of {0}")
    @CsvSource({"1,21.00", "5,18.74", "100,14.46", "500,12.14", "2000,10.14"})
    void readsTheBucketsPerRequestOfThePapersTable1(int batch, double expected) {
        int requests = 10_000;
        TreebeardParameters parameters = new TreebeardParameters(new Forest(1, 21, 0), 1, 6, 1, 0, batch);
        Buckets buckets = new Buckets(parameters.slots(), new State().back());
        long read = 0;
        for (int done = 0; done < requests; done += batch) {
            List<ReadPath> paths = Stream.generate(() -> new ReadPath(random.nextInt(1 << 20), ReadPath.FAKE))
                    .limit(batch)
                    .toList();
            // With Z = 1, each bucket gives one slot.
            read += new ReadPlan(parameters, buckets, paths, new int[0], random)
                    .slots()
                    .size();
        }
        System.out.printf("batches of %d: %.2f buckets a request%n", batch, (double) read / requests);
        assertThat((double) read / requests).isCloseTo(expected, within(0.02 * expected));
    }

    @Test
    void aBucketGivesASlotForEachCrossingUpToZUntilThatWouldPassS() {
        TreebeardParameters parameters = new TreebeardParameters(new Forest(1, 2, 1), 4, 7, 3, 0, 100);
        Buckets buckets = new Buckets(parameters.slots(), new State().back());
        Set<ObjectId> read = new HashSet<>();
        for (int[] step : new int[][] {{2, 2}, {9, 4}, {1, 1}, {1, 4}}) {
            List<ReadPath> paths = Collections.nCopies(step[0], new ReadPath(0, ReadPath.FAKE));
            ReadPlan plan = new ReadPlan(parameters, buckets, paths, new int[0], random);
            assertThat(plan.slots()).hasSize(step[1]).allMatch(read::add);
            assertThat(plan.visits().stream().anyMatch(visit -> visit.rewritten))
                    .isEqualTo(read.size() > 7);
        }
    }

    @Test
    void treesTakeTurnsToEvictInReverseLexicographicOrder() {
        assertThat(IntStream.range(0, 9).map(new Forest(1, 4, 0)::evictionPath))
                .containsExactly(0, 4, 2, 6, 1, 5, 3, 7, 0);
        assertThat(IntStream.range(0, 9).map(new Forest(2, 3, 0)::evictionPath))
                .containsExactly(0, 4, 2, 6, 1, 5, 3, 7, 0);
        assertThat(IntStream.range(0, 7).map(new Forest(3, 2, 0)::evictionPath)).containsExactly(0, 2, 4, 1, 3, 5, 0);
    }
}
