package org.oblivium.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.oblivium.spi.BytesTable;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.ObjectId;

/** Whatever is asked of Treebeard, the store sees uniform paths and uniform slots, and no slot twice. */
class TreebeardTranscriptTest {
    private static final int BLOCKS = 512;
    private static final int REQUESTS = 4000;

    /** Settings, with the shape of the forest that they give for this many blocks. */
    enum Shape {
        DEFAULT(2, 16, 74, ""),
        OFTEN_RESHUFFLED(3, 128, 7, "treebeard.trees=3 treebeard.real-slots=4 treebeard.dummy-slots=3"),
        PAPER(2, 512, 7, "treebeard.real-slots=1 treebeard.dummy-slots=6");

        final int trees;
        final int leaves;
        final int slots;
        final String settings;

        Shape(int trees, int leaves, int slots, String settings) {
            this.trees = trees;
            this.leaves = leaves;
            this.slots = slots;
            this.settings = settings;
        }
    }

    static Stream<Object[]> cases() {
        return Stream.concat(
                Arrays.stream(Workload.values())
                        .flatMap(workload ->
                                Stream.of(1, 20).map(size -> new Object[] {Shape.DEFAULT, workload, size})),
                Stream.of(Shape.OFTEN_RESHUFFLED, Shape.PAPER)
                        .flatMap(shape -> Stream.of(Workload.SINGLE_KEY, Workload.CYCLIC)
                                .map(workload -> new Object[] {shape, workload, 20})));
    }

    @ParameterizedTest(name = "{0}, {1}, rounds of {2}")
    @MethodSource("cases")
    void leavesAndSlotsAreUniformAndNoSlotIsReadTwice(Shape shape, Workload workload, int roundSize) {
        Simulation simulation = start(Subject.of("treebeard", shape.settings.split(" ")));
        assertThat(simulation.storedObjects() / shape.slots / shape.trees).isBetween(shape.leaves, 2 * shape.leaves);
        assertThat(simulation.storedObjects() % shape.slots).isZero();
        List<ObjectId> reads = run(simulation, workload, roundSize);
        long[] leaves = new long[shape.trees * shape.leaves];
        long[] slots = new long[shape.slots];
        for (ObjectId id : reads) {
            int node = (int) (id.name() / shape.slots % (2 * shape.leaves));
            if (node >= shape.leaves) {
                leaves[id.partition() * shape.leaves + node - shape.leaves]++;
            }
            slots[(int) (id.name() % shape.slots)]++;
        }
        assertThat(Arrays.stream(leaves).sum()).isGreaterThan(REQUESTS / 2);
        double leafScore = Statistics.uniformityScore(leaves);
        System.out.printf("%s, %s, rounds of %d: leaves score %.1f%n", shape, workload, roundSize, leafScore);
        assertThat(leafScore).as("leaves").isLessThan(Statistics.ALARM);
        assertThat(Statistics.uniformityScore(slots)).as("slots").isLessThan(Statistics.ALARM);
        assertThat(repeatedReads(simulation.transcript)).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = {"SINGLE_KEY", "CYCLIC"})
    void theControlFailsBothChecks(Workload workload) {
        Simulation simulation = start(Subject.of("encrypt-only"));
        long[] places = new long[BLOCKS];
        run(simulation, workload, 20).forEach(id -> places[(int) id.name()]++);
        assertThat(Statistics.uniformityScore(places)).isGreaterThan(Statistics.ALARM);
        assertThat(repeatedReads(simulation.transcript)).isPositive();
    }

    /** If a block kept its tree, a cycle of requests would go to the same servers each time round. */
    @Test
    void aBlocksNextTreeIsIndependentOfItsLast() {
        Simulation simulation = start(Subject.of("treebeard"));
        int period = BLOCKS / 4;
        int[] trees = new int[REQUESTS];
        long[] pairs = new long[4];
        for (int i = 0; i < REQUESTS; i++) {
            simulation.transcript.events().clear();
            simulation.access(new int[] {i % period}, false);
            List<Transcript.Read> reads = simulation.transcript.reads();
            trees[i] = reads.size() == 1 && simulation.transcript.writes().isEmpty()
                    ? reads.get(0).server()
                    : -1;
            if (i >= period && trees[i] >= 0 && trees[i - period] >= 0) {
                pairs[2 * trees[i] + trees[i - period]]++;
            }
        }
        assertThat(Arrays.stream(pairs).sum()).isGreaterThan(REQUESTS / 2);
        assertThat(Statistics.uniformityScore(pairs)).isLessThan(Statistics.ALARM);
    }

    private static Simulation start(Subject subject) {
        Simulation simulation = new Simulation(subject, new Geometry(BLOCKS, 16), 1).start();
        simulation.access(IntStream.range(0, BLOCKS).toArray(), true);
        return simulation;
    }

    /** Returns the reads of paths. Those of evictions and reshuffles are left out: their round writes them again. */
    private static List<ObjectId> run(Simulation simulation, Workload workload, int roundSize) {
        Map<Long, ObjectId> inRound = new HashMap<>();
        simulation.spy = round -> new ForwardingRound(round) {
            @Override
            public List<byte[]> read(List<ObjectId> ids) {
                ids.forEach(id -> inRound.put(id.name(), id));
                return super.read(ids);
            }

            @Override
            public void write(ObjectId id, byte[] payload) {
                inRound.remove(id.name());
                super.write(id, payload);
            }

            @Override
            public void writeDummy(ObjectId id) {
                inRound.remove(id.name());
                super.writeDummy(id);
            }

            @Override
            public void writeFrom(ObjectId id, BytesTable table, int key) {
                inRound.remove(id.name());
                super.writeFrom(id, table, key);
            }
        };
        List<ObjectId> reads = new ArrayList<>();
        IntSupplier blocks = workload.over(BLOCKS, 1);
        for (int sent = 0; sent < REQUESTS; sent += roundSize) {
            new Traffic(simulation, roundSize).send(blocks, roundSize, false);
            reads.addAll(inRound.values());
            inRound.clear();
        }
        return reads;
    }

    /** How often the store sees a label read that has not been written since its last read. */
    private static int repeatedReads(Transcript transcript) {
        Set<ByteBuffer> unread = new HashSet<>();
        int repeats = 0;
        for (Transcript.Event event : transcript.events()) {
            if (event instanceof Transcript.Write write) {
                unread.addAll(Transcript.split(write.batch().labels()));
            } else if (event instanceof Transcript.Read read) {
                for (ByteBuffer label : Transcript.split(read.labels())) {
                    repeats += unread.remove(label) ? 0 : 1;
                }
            }
        }
        return repeats;
    }
}
