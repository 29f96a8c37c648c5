package org.oblivium.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.oblivium.spi.Geometry;

/** What every scheme's transcript must look like. A check that a scheme waives must be one that it really fails. */
class LeakContractTest {
    private static final Geometry GEOMETRY = new Geometry(2048, 32);
    private static final int ROUNDS = 300;
    private static final Geometry SLOW_GEOMETRY = new Geometry(128, 16);
    private static final int SLOW_ROUNDS = 24;

    /** Room for schemes whose traffic is random, such as paths that happen to share buckets. */
    private static final double TOLERANCE = 0.04;

    @ForEveryScheme
    void trafficDependsOnTheCountOfAccessesAlone(Subject subject) {
        double worst = worstDifference(
                subject,
                transcript -> List.of(
                        transcript.readSizes().size(),
                        transcript.writes().size(),
                        transcript.reads().stream()
                                .mapToInt(read -> read.labels().length)
                                .sum(),
                        transcript.writes().stream()
                                .mapToInt(write -> (int) write.batch().bytes())
                                .sum()));
        assertThat(worst > TOLERANCE)
                .as("differs by %s", worst)
                .isEqualTo(subject.waived().contains("shape"));
    }

    @ForEveryScheme
    void everyWorkloadReadsAsManyDistinctLabels(Subject subject) {
        double worst = worstDifference(
                subject,
                transcript -> List.of((int) transcript.reads().stream()
                        .flatMap(read -> Transcript.split(read.labels()).stream())
                        .distinct()
                        .count()));
        assertThat(worst > TOLERANCE)
                .as("differs by %s", worst)
                .isEqualTo(subject.waived().contains("labels"));
    }

    @ForEveryScheme
    void labelsAreSortedAndObjectsLookRandomAndHaveOneLength(Subject subject) {
        Simulation simulation = simulate(subject);
        run(simulation, Workload.UNIFORM, true, ROUNDS);
        simulation.transcript.reads().forEach(read -> checkSorted(read.labels()));
        List<byte[]> objects = new ArrayList<>();
        for (Transcript.Write write : simulation.transcript.writes()) {
            checkSorted(write.batch().labels());
            checkSorted(write.batch().deletes());
            IntStream.range(0, write.batch().writeCount())
                    .mapToObj(write.batch()::object)
                    .forEach(objects::add);
        }
        assertThat(objects.stream().map(object -> object.length).distinct()).hasSize(1);
        assertThat(objects.stream().map(ByteBuffer::wrap).distinct().count()).isEqualTo(objects.size());
        // Every payload is zeros, so any clear counter, key id or header would skew some position.
        for (int position = 0; position < objects.get(0).length; position++) {
            long[] counts = new long[256];
            for (byte[] object : objects) {
                counts[object[position] & 0xff]++;
            }
            assertThat(Statistics.uniformityScore(counts))
                    .as("byte %d", position)
                    .isLessThan(Statistics.ALARM);
        }
    }

    private static double worstDifference(Subject subject, Function<Transcript, List<Integer>> measure) {
        List<Integer> reference = null;
        double worst = 0;
        for (Workload workload : Workload.values()) {
            for (boolean writing : new boolean[] {false, true}) {
                Simulation simulation = simulate(subject);
                simulation.access(
                        IntStream.range(0, simulation.geometry.capacity()).toArray(), true);
                simulation.transcript.events().clear();
                run(simulation, workload, writing, subject.slow() ? SLOW_ROUNDS : ROUNDS);
                List<Integer> figures = measure.apply(simulation.transcript);
                reference = reference == null ? figures : reference;
                for (int i = 0; i < figures.size(); i++) {
                    worst = Math.max(worst, Math.abs(figures.get(i) - reference.get(i)) / (reference.get(i) + 1.0));
                }
            }
        }
        return worst;
    }

    private static Simulation simulate(Subject subject) {
        return new Simulation(subject, subject.slow() ? SLOW_GEOMETRY : GEOMETRY, 1).start();
    }

    private static void run(Simulation simulation, Workload workload, boolean writing, int rounds) {
        IntSupplier blocks = workload.over(simulation.geometry.capacity(), 1);
        for (int round = 0; round < rounds; round++) {
            simulation.access(IntStream.generate(blocks).limit(1 + round % 12).toArray(), writing);
        }
    }

    private static void checkSorted(byte[] labels) {
        assertThat(Transcript.split(labels))
                .isSortedAccordingTo((a, b) -> Arrays.compareUnsigned(a.array(), b.array()));
    }
}
