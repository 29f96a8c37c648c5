package org.oblivium.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.SplittableRandom;
import java.util.function.IntSupplier;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.Randomness;

/** Pancake notices when traffic changes and only then, and keeps every block right while it adapts. */
class PancakeAdaptationTest {
    private static final int BLOCKS = 1024;
    private static final int WINDOW = 16 * BLOCKS;
    /** One for each of the window sizes 256, 512 and so on. */
    private static final int SWAPS_PER_SHIFT = 7;

    /** A seed of 0 is uniform traffic. Any other is Zipf 0.99, with the hot set where that seed puts it. */
    @ParameterizedTest(name = "{0}")
    @CsvSource({"uniform to Zipf, 0, 1", "Zipf to uniform, 1, 0", "a moved hot set, 1, 2"})
    void aShiftIsDetectedAndTheSwapsThenStop(String name, long from, long to) {
        Traffic traffic = start(BLOCKS, 128);
        traffic.send(stream(from), 2 * WINDOW, false);
        double shifts = traffic.meter("pancake_shifts");
        double swaps = traffic.meter("pancake_swaps");
        assertThat(shifts).isEqualTo(from == 0 ? 0 : 1);

        IntSupplier after = stream(to);
        long delay = traffic.readUntil(after, WINDOW / 2, () -> traffic.meter("pancake_shifts") > shifts);
        System.out.printf("%s: detected after %d requests%n", name, delay);
        traffic.send(after, WINDOW, false);
        assertThat(traffic.meter("pancake_swaps")).isEqualTo(swaps + SWAPS_PER_SHIFT);

        traffic.send(after, 4 * WINDOW, false);
        assertThat(traffic.meter("pancake_swaps")).isEqualTo(swaps + SWAPS_PER_SHIFT);
        assertThat(traffic.meter("pancake_swap_progress")).isOne();
        assertThat(traffic.meter("pancake_update_cache_blocks")).isZero();
        assertThat(traffic.meter("pancake_estimate_distance"))
                .isBetween(1e-6, traffic.meter("pancake_estimate_threshold"));
    }

    /** No single block changes by enough to be noticed, so this is the Kolmogorov-Smirnov test's case. */
    @Test
    void aSlightShiftOfManyBlocksIsDetected() {
        Traffic traffic = start(BLOCKS, 128);
        SplittableRandom random = new SplittableRandom(1);
        traffic.send(stream(0), WINDOW, false);
        traffic.readUntil(
                () -> random.nextInt(random.nextInt(4) == 0 ? BLOCKS / 2 : BLOCKS),
                WINDOW / 2,
                () -> traffic.meter("pancake_shifts") == 1);
        assertThat(traffic.meter("pancake_estimate_distance"))
                .isGreaterThan(traffic.meter("pancake_estimate_threshold"));
    }

    @Test
    void aBurstThatIsOverDoesNotReplaceTheEstimateWithASmallerSample() {
        Traffic traffic = start(BLOCKS, 128);
        IntSupplier uniform = stream(0);
        traffic.send(uniform, WINDOW, false);
        double swaps = traffic.meter("pancake_swaps");
        traffic.readUntil(() -> 7, 256, () -> traffic.meter("pancake_shifts") == 1);
        assertThat(traffic.readUntil(uniform, 2 * WINDOW, () -> traffic.meter("pancake_swaps") > swaps))
                .isEqualTo(WINDOW);
    }

    @Test
    void restlessTrafficCausesOneSwapForEachCheckIntervalAtMost() {
        int blocks = 1 << 13;
        int intervals = 64;
        Traffic traffic = start(blocks, 256);
        int[] sent = {0};
        traffic.send(() -> sent[0]++ / 256, intervals * blocks / 8, false);
        assertThat(traffic.meter("pancake_swaps")).isBetween(32.0 + intervals - 4, 33.0 + intervals);
    }

    @Test
    void aWarmStartNeedsNoSwap() {
        Simulation simulation = new Simulation(Subject.of("pancake"), new Geometry(BLOCKS, 16), 1);
        simulation.expectedFrequencies = Traffic.zipfFrequencies(BLOCKS);
        simulation.start();
        simulation.expectedFrequencies = new double[0];
        Traffic traffic = new Traffic(simulation.start(), 128);
        traffic.send(Workload.ZIPF.over(BLOCKS, 1), 2 * WINDOW, true);
        assertThat(traffic.meter("pancake_shifts")).isZero();
    }

    /** The model's traffic is skewed, and reading everything is not, so each turn sets off more swaps. */
    @Test
    void swapsSurviveCrashesHalfWay() {
        Seeds.forEach(2, seed -> {
            Subject subject = Subject.of("pancake", "pancake.window=256", "pancake.check-interval=32");
            Simulation simulation = new Simulation(subject, new Geometry(256, 16), seed).start();
            Traffic traffic = new Traffic(simulation, 1);
            Model model = new Model(simulation, seed);
            SplittableRandom random = new SplittableRandom(seed);
            int halfWay = 0;
            model.fill();
            for (int crashes = 1; crashes <= 100; crashes++) {
                simulation.faults.crashIn(random.nextInt(90));
                assertThatThrownBy(() -> model.run(1000)).isInstanceOf(Faults.Crash.class);
                model.recover();
                double progress = traffic.meter("pancake_swap_progress");
                halfWay += progress > 0 && progress < 1 ? 1 : 0;
                if (crashes % 10 == 0) {
                    assertThat(model.readAll()).isEmpty();
                }
            }
            assertThat(halfWay).as("crashes in the middle of a swap").isGreaterThan(50);
            simulation.transcript.checkRetriesRepeat();
        });
    }

    @Test
    void aLoneClientIsServedInOneRoundAllThroughAColdStart() {
        Traffic traffic = start(1 << 12, 1);
        traffic.simulation().recording = true;
        traffic.send(() -> 7, 3000, true);
        assertThat(traffic.meter("pancake_swaps")).isPositive();
        assertThat(traffic.simulation().transcript.reads()).hasSize(3000);
    }

    @Test
    void accessesThatGetNoHeadsWaitForTheNextRound() {
        Simulation simulation = new Simulation(Subject.of("pancake"), new Geometry(64, 16), 1).start();
        Model model = new Model(simulation, 1);
        model.fill();
        simulation.spy = round -> new ForwardingRound(round) {
            private final Randomness rigged = new TwoHeads(round.random());

            @Override
            public Randomness random() {
                return rigged;
            }
        };
        simulation.transcript.events().clear();
        simulation.access(new int[] {1, 2, 3, 4, 5, 6, 7, 8}, false);
        assertThat(simulation.transcript.readSizes())
                .as("rounds of 8, 6, 4 and 2 accesses")
                .containsExactly(59, 52, 44, 36);
        model.run(50);
        assertThat(new Traffic(simulation, 1).meter("pancake_queue_deferred")).isPositive();
        simulation.spy = UnaryOperator.identity();
        assertThat(model.readAll()).isEmpty();
    }

    @Test
    void aFullUpdateCacheIsAnAlarmUntilItDrains() {
        Simulation simulation =
                new Simulation(Subject.of("pancake", "pancake.update-cache-bytes=256"), new Geometry(BLOCKS, 16), 1);
        simulation.expectedFrequencies = Traffic.zipfFrequencies(BLOCKS);
        Traffic traffic = new Traffic(simulation.start(), 128);
        IntSupplier zipf = Workload.ZIPF.over(BLOCKS, 1);
        traffic.send(zipf, BLOCKS, true);
        assertThat(simulation.blocks().alarm()).contains("pancake.update-cache-bytes");
        traffic.readUntil(zipf, WINDOW, () -> simulation.blocks().alarm() == null);
    }

    private static Traffic start(int blocks, int roundSize) {
        Simulation simulation = new Simulation(Subject.of("pancake"), new Geometry(blocks, 16), 1);
        simulation.recording = false;
        simulation.healBytes = 0;
        return new Traffic(simulation.start(), roundSize);
    }

    private static IntSupplier stream(long seed) {
        return seed == 0
                ? Workload.UNIFORM.over(BLOCKS, 1)
                : Traffic.scattered(Workload.ZIPF.over(BLOCKS, seed), BLOCKS, seed);
    }

    /** A round's first 64 coins are its first value. This makes two of them heads. */
    private static final class TwoHeads implements Randomness {
        private final Randomness honest;
        private boolean tossed;

        TwoHeads(Randomness honest) {
            this.honest = honest;
        }

        @Override
        public long nextLong() {
            long value = tossed ? honest.nextLong() : 3L << 62;
            tossed = true;
            return value;
        }

        @Override
        public void fill(byte[] bytes) {
            honest.fill(bytes);
        }
    }
}
