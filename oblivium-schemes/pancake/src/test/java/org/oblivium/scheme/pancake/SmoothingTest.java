package org.oblivium.scheme.pancake;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.crypto.Keystream;
import org.oblivium.journal.State;
import org.oblivium.spi.Randomness;
import org.oblivium.spi.Tables;

/** Selective replication and the fake distribution, apart from any store. */
class SmoothingTest {
    private static final int BLOCKS = 100;

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(longs = {0, 1, 2, 3, 4, 5, 6, 7})
    void everySwapLeavesTwoSlotsABlockAndMovesAsFewAsItCan(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        Tables tables = new State().back();
        Layout layout = new Layout(BLOCKS, tables);
        for (int swap = 0; swap < 20; swap++) {
            int[] owners = IntStream.range(0, 2 * BLOCKS).map(layout::owner).toArray();
            int[] before =
                    IntStream.rangeClosed(0, BLOCKS).map(layout::replicas).toArray();
            double[] loads = loads(random);
            layout.swap(loads);

            Layout reopened = new Layout(BLOCKS, tables);
            int[] after =
                    IntStream.rangeClosed(0, BLOCKS).map(reopened::replicas).toArray();
            assertThat(Arrays.stream(after).sum()).isEqualTo(2 * BLOCKS);
            int gained = Math.max(0, after[BLOCKS] - before[BLOCKS]);
            for (int block = 0; block < BLOCKS; block++) {
                assertThat(after[block]).isEqualTo(Math.max(1, (int) Math.ceil(loads[block] - 1e-9)));
                gained += Math.max(0, after[block] - before[block]);
            }
            assertThat(IntStream.range(0, 2 * BLOCKS).filter(slot -> layout.owner(slot) != owners[slot]))
                    .hasSize(gained);
        }
    }

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(longs = {0, 1, 2, 3})
    void halfRealAndHalfFakeDrawsHitEverySlotAlikeAndRealOnesAloneDoNot(long seed) {
        double[] loads = loads(new SplittableRandom(seed));
        Layout layout = new Layout(BLOCKS, new State().back());
        layout.initialize(loads);
        Smoothing smoothing = Smoothing.of(loads, layout);
        Randomness random = new Keystream(new byte[Keystream.SEED_BYTES]);
        int each = 1000;
        int[] mixed = new int[2 * BLOCKS];
        int[] unmixed = new int[2 * BLOCKS];
        for (int i = 0; i < each * 2 * BLOCKS; i++) {
            AliasTable table = random.nextInt(2) == 0 ? smoothing.real() : smoothing.fake();
            mixed[layout.randomReplica(table.draw(random), random)]++;
            unmixed[layout.randomReplica(smoothing.real().draw(random), random)]++;
        }
        IntPredicate even = count -> Math.abs(count - each) < 5 * Math.sqrt(each);
        assertThat(Arrays.stream(mixed).allMatch(even)).isTrue();
        assertThat(Arrays.stream(unmixed).allMatch(even)).isFalse();
    }

    /** A layout that the first release made fits only the weights of version 0, which must therefore stay as they were. */
    @Test
    void aSmallSampleWithoutRepeatsStaysCloseToUniform() {
        int[] counts = new int[1 << 16];
        Arrays.fill(counts, 0, 256, 1);
        double[] weights = GoodTuring.weights(counts, GoodTuring.VERSION);
        assertThat(256 * weights[0] / Arrays.stream(weights).sum()).isLessThan(0.01);
        assertThat(GoodTuring.weights(counts, 0)).startsWith(1.0).endsWith(256.0 / (counts.length - 256));
    }

    @Test
    void aSmallSampleOfEvenTrafficIsNotMistakenForSkew() {
        int[] counts = new int[1 << 14];
        new SplittableRandom(1).ints(counts.length, 0, counts.length).forEach(block -> counts[block]++);
        counts[5] = 2000;
        double[] weights = GoodTuring.weights(counts, GoodTuring.VERSION);
        assertThat(weights[5]).isEqualTo(2000);
        assertThat(Arrays.stream(weights)
                        .filter(weight -> Math.abs(weight - 1) > 0.25)
                        .count())
                .isLessThan(counts.length / 100);
        assertThat(Arrays.stream(counts).filter(count -> count != 1).count()).isGreaterThan(counts.length / 2);
    }

    /** Anything from nearly flat to nearly all on one block, with some blocks unused. */
    private static double[] loads(SplittableRandom random) {
        double power = random.nextDouble(4);
        double[] weights = new double[BLOCKS];
        Arrays.setAll(weights, block -> block % 7 == 3 ? 0 : Math.pow(1 - random.nextDouble(), -power));
        double total = Arrays.stream(weights).sum();
        return Arrays.stream(weights).map(weight -> weight * BLOCKS / total).toArray();
    }
}
