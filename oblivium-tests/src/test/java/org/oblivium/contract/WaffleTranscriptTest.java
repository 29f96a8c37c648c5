package org.oblivium.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.spi.BytesTable;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.ObjectId;

/** Waffle keeps the bounds that it publishes, whatever is asked of it and however small its rounds are. */
class WaffleTranscriptTest {
    private static final Geometry GEOMETRY = new Geometry(4096, 16);

    static Stream<Object[]> cases() {
        return Arrays.stream(Workload.values())
                .flatMap(workload -> Stream.of(1, 3, 12, 0).map(size -> new Object[] {workload, size}));
    }

    @ParameterizedTest(name = "{0}, rounds of {1} (0 is mixed)")
    @MethodSource("cases")
    void keepsAlphaAndBetaAndReadsNoObjectTwice(Workload workload, int roundSize) {
        Simulation simulation = new Simulation(Subject.of("waffle"), GEOMETRY, 1);
        Residence residence = new Residence(simulation);
        simulation.start();
        IntSupplier blocks = workload.over(GEOMETRY.capacity(), 1);
        SplittableRandom random = new SplittableRandom(1);
        for (int requests = 0; requests < 4 * GEOMETRY.capacity(); ) {
            int size = roundSize == 0 ? 1 + random.nextInt(12) : roundSize;
            simulation.access(IntStream.generate(blocks).limit(size).toArray(), random.nextBoolean());
            requests += size;
        }

        Map<String, Double> published = simulation.meters.schemeFigures();
        assertThat((double) longestWait(simulation.transcript))
                .isBetween(published.get("waffle_alpha") / 3, published.get("waffle_alpha"));
        assertThat((double) Collections.min(residence.stays))
                .isBetween(published.get("waffle_beta"), 3 * published.get("waffle_beta"));
    }

    /** The high and medium levels of the paper's Table 2, with every size divided by 25. */
    @ParameterizedTest
    @CsvSource({
        "UNIFORM, 400, 1, 157, 39600, 160, 166, 80",
        "ZIPF, 400, 1, 157, 39600, 160, 166, 80",
        "UNIFORM, 100, 40, 20, 800, 14000, 1000, 2",
        "ZIPF, 100, 40, 20, 800, 14000, 1000, 2"
    })
    void keepsItsBoundsInRoundsAtThePapersSecurityLevels(
            Workload workload, int batch, int real, int dummy, int cache, int dummies, long alpha, long beta) {
        Geometry geometry = new Geometry(40_000, 16);
        Subject level = Subject.of(
                "waffle",
                "waffle.batch-size=" + batch,
                "waffle.real-queries=" + real,
                "waffle.dummy-queries=" + dummy,
                "waffle.cache-blocks=" + cache,
                "waffle.dummies=" + dummies);
        Simulation simulation = new Simulation(level, geometry, 1);
        Residence residence = new Residence(simulation);
        simulation.start();
        IntSupplier blocks = workload.over(geometry.capacity(), 1);
        for (int round = 0; round < 2 * alpha; round++) {
            simulation.access(IntStream.generate(blocks).limit(real).toArray(), round % 2 == 0);
        }
        long longest = longestWait(simulation.transcript) / batch;
        long shortest = Collections.min(residence.stays) / batch;
        System.out.println("B " + batch + ", " + workload + ": alpha " + longest + ", beta " + shortest);
        assertThat(simulation.meters.schemeFigures())
                .containsEntry("waffle_alpha_rounds", (double) alpha)
                .containsEntry("waffle_beta_rounds", (double) beta);
        assertThat(longest).isBetween(1L, alpha);
        assertThat(shortest).isGreaterThanOrEqualTo(beta);
    }

    /** The table has R = 2,000, and the text 1,999. */
    @ParameterizedTest
    @ValueSource(ints = {2000, 1999})
    void refusesThePapersLowSecurityLevel(int real) {
        Subject level = Subject.of(
                "waffle",
                "waffle.batch-size=2500",
                "waffle.real-queries=" + real,
                "waffle.dummy-queries=500",
                "waffle.cache-blocks=20000",
                "waffle.dummies=350000");
        assertThatThrownBy(() -> new Simulation(level, new Geometry(1_000_000, 16), 1))
                .hasMessageContaining("not oblivious");
    }

    @Test
    void theControlReadsObjectsTwice() {
        Simulation simulation = new Simulation(Subject.of("encrypt-only"), GEOMETRY, 1).start();
        for (int i = 0; i < 3; i++) {
            simulation.access(new int[] {7}, i == 0);
        }
        simulation.transcript.events().remove(0);
        assertThatThrownBy(() -> longestWait(simulation.transcript)).hasMessageContaining("read twice");
    }

    /** With a strict LRU, nine in ten write-backs would follow their fetch within a window of a few requests. */
    @Test
    void aLoneClientsWriteBacksAreSpreadOverAWideWindow() {
        Geometry geometry = new Geometry(1 << 17, 16);
        Simulation simulation = new Simulation(Subject.of("waffle"), geometry, 1);
        Residence residence = new Residence(simulation);
        simulation.recording = false;
        simulation.start();
        IntSupplier blocks = Workload.UNIFORM.over(geometry.capacity(), 1);
        for (int request = 0; request < 30_000; request++) {
            simulation.access(new int[] {blocks.getAsInt()}, false);
        }
        List<Long> stays = residence.stays.stream().sorted().toList();
        int most = stays.size() * 9 / 10;
        long objectsPerRequest = 3;
        long window = IntStream.range(0, stays.size() - most)
                .mapToLong(i -> stays.get(i + most) - stays.get(i))
                .min()
                .orElseThrow();
        assertThat(window / objectsPerRequest).isBetween(1300L, 1700L);
    }

    /** Alpha as the store can measure it, counting the objects that are still unread at the end. */
    private static long longestWait(Transcript transcript) {
        Map<ByteBuffer, Long> writtenAt = new HashMap<>();
        long objectsRead = 0;
        long longest = 0;
        for (Transcript.Event event : transcript.events()) {
            if (event instanceof Transcript.Write write) {
                for (ByteBuffer label : Transcript.split(write.batch().labels())) {
                    assertThat(writtenAt.put(label, objectsRead))
                            .as("a label written twice")
                            .isNull();
                }
            } else if (event instanceof Transcript.Read read) {
                List<ByteBuffer> labels = Transcript.split(read.labels());
                for (ByteBuffer label : labels) {
                    assertThat(writtenAt.containsKey(label))
                            .as("an object read twice, or never written")
                            .isTrue();
                    longest = Math.max(longest, objectsRead - writtenAt.remove(label));
                }
                objectsRead += labels.size();
            }
        }
        return Math.max(longest, objectsRead - Collections.min(writtenAt.values()));
    }

    /** Measures beta, which the store cannot see, from the ids that the scheme uses. */
    private static final class Residence {
        final List<Long> stays = new ArrayList<>();
        final Map<Long, Long> fetchedAt = new HashMap<>();
        long objectsRead;

        Residence(Simulation simulation) {
            simulation.spy = round -> new ForwardingRound(round) {
                @Override
                public List<byte[]> read(List<ObjectId> ids) {
                    ids.forEach(id -> fetchedAt.put(id.name(), objectsRead));
                    objectsRead += ids.size();
                    return super.read(ids);
                }

                @Override
                public void writeFrom(ObjectId id, BytesTable table, int key) {
                    if (fetchedAt.containsKey(id.name())) {
                        stays.add(objectsRead - fetchedAt.remove(id.name()));
                    }
                    super.writeFrom(id, table, key);
                }
            };
        }
    }
}
