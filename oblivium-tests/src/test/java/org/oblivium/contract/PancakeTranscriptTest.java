package org.oblivium.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.ObjectId;

/** Under Zipf 0.99 the store sees Pancake's 2n labels equally often, whenever the estimate fits the traffic. */
class PancakeTranscriptTest {
    private static final int BLOCKS = 1024;
    private static final int WINDOW = 16 * BLOCKS;
    private static final int STRETCH = 4 * BLOCKS;

    private final IntSupplier zipf = Workload.ZIPF.over(BLOCKS, 1);
    private final IntSupplier moved = Traffic.scattered(Workload.ZIPF.over(BLOCKS, 2), BLOCKS, 2);

    /** With one check and one estimate a window, a single swap moves the whole hot set, which is the hardest case for the swap itself. */
    @ParameterizedTest(name = "writing: {0}")
    @ValueSource(booleans = {false, true})
    void labelsAreUniformBeforeDuringAndAfterASwap(boolean writing) {
        Traffic traffic =
                start(true, "pancake", "pancake.check-interval=" + WINDOW, "pancake.first-estimate=" + WINDOW);
        double before = score(traffic, () -> traffic.send(zipf, WINDOW, writing));
        double undetected = score(traffic, () -> traffic.send(moved, STRETCH, writing));
        traffic.readUntil(moved, 2 * WINDOW, () -> traffic.meter("pancake_swaps") == 1);
        assertThat(traffic.meter("pancake_swap_progress")).isZero();

        double early = score(traffic, () -> traffic.send(moved, BLOCKS, writing));
        assertThat(traffic.meter("pancake_swap_progress")).isBetween(0.5, 0.9);
        double late = score(
                traffic, () -> traffic.readUntil(moved, WINDOW, () -> traffic.meter("pancake_swap_progress") == 1));
        double after = score(traffic, () -> traffic.send(moved, STRETCH, writing));

        System.out.printf(
                "scores: before %.1f, undetected %.1f, during %.1f and %.1f, after %.1f%n",
                before, undetected, early, late, after);
        assertThat(List.of(before, early, late, after)).allMatch(score -> Math.abs(score) < Statistics.ALARM);
        assertThat(undetected).as("the leak that the docs admit").isGreaterThan(Statistics.ALARM);
        assertThat(traffic.meter("pancake_swaps")).isOne();
    }

    @Test
    void aColdStartLearnsTheDistributionWithTheDefaults() {
        Traffic traffic = start(false, "pancake");
        List<Double> scores = new ArrayList<>();
        for (int swaps = 1; swaps <= 7; swaps++) {
            int next = swaps;
            scores.add(score(
                    traffic, () -> traffic.readUntil(zipf, WINDOW, () -> traffic.meter("pancake_swaps") == next)));
        }
        assertThat(traffic.meter("pancake_swap_progress")).isLessThan(1);
        double during = score(traffic, () -> traffic.send(zipf, STRETCH, false));
        double after = score(traffic, () -> traffic.send(zipf, STRETCH, false));
        System.out.printf("scores while learning %s, then %.1f and %.1f%n", scores, during, after);
        assertThat(scores.get(0)).as("before any estimate").isGreaterThan(Statistics.ALARM);
        assertThat(scores.subList(1, scores.size()))
                .as("on the early estimates, which come from small samples")
                .allMatch(score -> score < scores.get(0) / 5);
        assertThat(List.of(during, after)).allMatch(score -> Math.abs(score) < Statistics.ALARM);
    }

    /** The first check is 4,096 requests away, and the keys are loaded in order first, as an application would. */
    @Test
    void aFreshStoreIsFlatLongBeforeItsFirstCheck() {
        Simulation simulation = new Simulation(Subject.of("pancake"), new Geometry(1 << 15, 16), 1);
        simulation.healBytes = 0;
        Traffic traffic = new Traffic(simulation.start(), 128);
        int[] loaded = {0};
        traffic.send(() -> loaded[0]++, BLOCKS, true);
        assertThat(traffic.meter("pancake_swaps"))
                .as("after 256, 512 and 1,024")
                .isEqualTo(3);
        long first = busiest(traffic, () -> traffic.send(zipf, BLOCKS, false));
        long later = busiest(traffic, () -> traffic.send(zipf, 2 * BLOCKS, false));
        System.out.printf("busiest label of a fresh store: %d reads, then %d%n", first, later);
        assertThat(first).as("the leak that the docs admit").isGreaterThan(20);
        assertThat(later).isLessThan(10);
    }

    /** 1.5% of the traffic is less than the Kolmogorov-Smirnov test can see. A label's mean is 6 reads in a stretch. */
    @Test
    void oneWarmBlockIsSmoothedAndSoAreItsReplicasOnceItCools() {
        Traffic traffic = start(false, "pancake");
        IntSupplier uniform = Workload.UNIFORM.over(BLOCKS, 1);
        SplittableRandom random = new SplittableRandom(2);
        IntSupplier warm = () -> random.nextDouble() < 0.015 ? 7 : uniform.getAsInt();
        traffic.send(uniform, WINDOW, false);
        long delay = traffic.readUntil(warm, WINDOW / 2, () -> traffic.meter("pancake_shifts") == 1);
        assertThat(traffic.meter("pancake_estimate_distance")).isLessThan(traffic.meter("pancake_estimate_threshold"));
        traffic.send(warm, WINDOW, false);
        long busiest = busiest(traffic, () -> traffic.send(warm, STRETCH, false));
        long cooled = traffic.readUntil(uniform, WINDOW, () -> traffic.meter("pancake_shifts") == 2);
        System.out.printf("one warm block: detected after %d, busiest %d, cooled after %d%n", delay, busiest, cooled);
        assertThat(busiest).isLessThan(24);
    }

    /** An estimate is a sample, and a watcher who counts more labels for longer can measure its error. */
    @Test
    @Tag("benchmark")
    void whatIsLeftOfTheSkewOnALargerStoreIsFarBelowTheControls() {
        int blocks = 1 << 16;
        Map<String, Double> scores = new TreeMap<>();
        for (String scheme : List.of("encrypt-only", "pancake")) {
            Simulation simulation = new Simulation(Subject.of(scheme), new Geometry(blocks, 16), 1);
            simulation.recording = false;
            simulation.healBytes = 0;
            Traffic traffic = new Traffic(simulation.start(), 512);
            new Model(simulation, 1).fill();
            IntSupplier stream = Workload.ZIPF.over(blocks, 1);
            traffic.send(stream, 24 * blocks, false);
            simulation.recording = true;
            for (int passes : new int[] {1, 4, 16}) {
                scores.put(scheme + passes, score(traffic, () -> traffic.send(stream, passes * blocks, false)));
            }
        }
        System.out.println("scores over 1, 4 and 16 times n requests: " + scores);
        assertThat(scores.get("pancake16")).isLessThan(scores.get("encrypt-only16") / 100);
    }

    @ParameterizedTest
    @ValueSource(ints = {BLOCKS, STRETCH, WINDOW})
    void theControlFails(int requests) {
        Traffic traffic = start(true, "encrypt-only");
        new Model(traffic.simulation(), 1).fill();
        double score = score(traffic, () -> traffic.send(zipf, requests, false));
        System.out.printf("control's score after %d requests: %.1f%n", requests, score);
        assertThat(score).isGreaterThan(Statistics.ALARM);
    }

    @Test
    void everyRoundWritesBackJustTheLabelsThatItRead() {
        Traffic traffic = start(false, "pancake");
        Transcript transcript = traffic.simulation().transcript;
        transcript.events().clear();
        traffic.send(zipf, STRETCH, true);
        assertThat(traffic.meter("pancake_swaps")).isPositive();
        assertThat(transcript.writes().stream()
                        .map(write -> ByteBuffer.wrap(write.batch().labels())))
                .containsExactlyElementsOf(transcript.reads().stream()
                        .map(read -> ByteBuffer.wrap(read.labels()))
                        .toList());
        assertThat(traffic.simulation().storedObjects()).isEqualTo(2 * BLOCKS);
    }

    @Test
    void aFormattingStepIsAnEvenSampleOfTheSlotsEvenAcrossARestart() {
        int blocks = 1 << 14;
        Simulation simulation = new Simulation(Subject.of("pancake"), new Geometry(blocks, 16), 1);
        Map<Long, long[]> steps = new HashMap<>();
        simulation.spy = round -> new ForwardingRound(round) {
            @Override
            public void writeZeros(ObjectId id) {
                steps.computeIfAbsent(number(), step -> new long[32])[(int) (id.name() * 16 / blocks)]++;
                super.writeZeros(id);
            }
        };
        simulation.faults.crashIn(15);
        assertThatThrownBy(simulation::start).isInstanceOf(Faults.Crash.class);
        assertThat(simulation.storedObjects()).isBetween(1, 2 * blocks - 1);
        assertThat(simulation.start().storedObjects()).isEqualTo(2 * blocks);
        assertThat(steps.values()).hasSize(4).allMatch(step -> Statistics.uniformityScore(step) < Statistics.ALARM);
    }

    private static Traffic start(boolean warm, String scheme, String... settings) {
        Simulation simulation = new Simulation(Subject.of(scheme, settings), new Geometry(BLOCKS, 16), 1);
        simulation.expectedFrequencies = warm ? Traffic.zipfFrequencies(BLOCKS) : new double[0];
        simulation.start();
        return new Traffic(simulation, 128);
    }

    /** The chi-squared score of how often each label in the store is read during the work. */
    private static double score(Traffic traffic, Runnable work) {
        Simulation simulation = traffic.simulation();
        Map<ByteBuffer, Long> counts = counts(simulation, work);
        return Statistics.uniformityScore(simulation.stores.get(0).objects().keySet().stream()
                .mapToLong(label -> counts.getOrDefault(label, 0L))
                .toArray());
    }

    private static long busiest(Traffic traffic, Runnable work) {
        return Collections.max(counts(traffic.simulation(), work).values());
    }

    private static Map<ByteBuffer, Long> counts(Simulation simulation, Runnable work) {
        simulation.transcript.events().clear();
        work.run();
        return simulation.transcript.reads().stream()
                .flatMap(read -> Transcript.split(read.labels()).stream())
                .collect(Collectors.groupingBy(label -> label, Collectors.counting()));
    }
}
