package org.oblivium.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.round.Lease;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.Sealing;
import org.oblivium.spi.StoreNeed;
import org.oblivium.store.MemoryStore;
import org.oblivium.store.VolumeStore;

/** SqORAM on a real file, as someone who compares snapshots of it sees it. */
class SqOramTest {
    private static final Geometry GEOMETRY = new Geometry(200, 32);

    @TempDir
    Path folder;

    private final List<VolumeStore> volumes = new ArrayList<>();

    @AfterEach
    void closeVolumes() {
        volumes.forEach(VolumeStore::close);
    }

    @ParameterizedTest
    @ValueSource(strings = {"journal", "oram"})
    void writeSequencesOfEqualLengthChangeTheSameOffsetsInTheSameOrder(String map) throws IOException {
        Subject subject = Subject.of("sqoram", "sqoram.access-time-map=" + map, "sqoram.bucket-blocks=20");
        List<List<Integer>> reference = snapshotsDiffer(subject, Workload.UNIFORM);
        assertThat(reference.stream().filter(changed -> !changed.isEmpty())).hasSizeGreaterThan(30);
        for (Workload workload : List.of(Workload.SINGLE_KEY, Workload.CYCLIC, Workload.ZIPF)) {
            assertThat(snapshotsDiffer(subject, workload)).as("%s", workload).isEqualTo(reference);
        }
    }

    @Test
    void theSnapshotsOfEncryptOnlyDoDiffer() throws IOException {
        Subject control = Subject.of("encrypt-only");
        assertThat(snapshotsDiffer(control, Workload.SINGLE_KEY))
                .isNotEqualTo(snapshotsDiffer(control, Workload.CYCLIC));
    }

    /** Reads are mixed in, of the written blocks too, and some writes follow a fetch as a read-modify-write does. */
    @Test
    void flushesFollowTheCountOfWritesAloneWhateverElseARoundHolds() {
        Seeds.forEach(5, seed -> {
            Simulation simulation =
                    new Simulation(Subject.of("sqoram", "sqoram.bucket-blocks=1"), GEOMETRY, seed).start();
            SplittableRandom random = new SplittableRandom(seed);
            int writes = 0;
            for (int step = 0; step < 60; step++) {
                for (int command = random.nextInt(8); command > 0; command--) {
                    writes += submit(simulation, random.nextInt(3), random.nextInt(3));
                }
                simulation.step();
            }
            simulation.runUntilIdle();
            assertThat(simulation.meters.schemeFigures()).containsEntry("sqoram_flushes", (double) writes);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"journal", "oram"})
    void dataStaysRightThroughManyRewritesOfTheLastLevelAndReadsChangeNothing(String map) throws IOException {
        Path file = folder.resolve("volume");
        Simulation simulation = onFile(Subject.of("sqoram", "sqoram.access-time-map=" + map), file);
        Model model = new Model(simulation, 1);
        for (int turn = 0; turn < 8; turn++) {
            model.run(60);
            model.recover();
            simulation.runUntilIdle();
            byte[] before = Files.readAllBytes(file);
            assertThat(model.readAll()).isEmpty();
            assertThat(Files.readAllBytes(file)).isEqualTo(before);
        }
        Map<String, Double> figures = simulation.meters.schemeFigures();
        double flushesPerPass = Math.pow(2, figures.get("sqoram_levels") - 1);
        assertThat(figures.get("sqoram_flushes") / flushesPerPass - 2)
                .as("passes over the last level")
                .isGreaterThan(4);
    }

    /** The contract suite damages random slots. Here it is every slot in turn, so every map node too. */
    @ParameterizedTest
    @ValueSource(strings = {"journal", "oram"})
    void noSlotCostsMoreThanOneBlock(String map) {
        Simulation simulation = new Simulation(
                Subject.of("sqoram", "sqoram.access-time-map=" + map, "sqoram.bucket-blocks=14"),
                new Geometry(64, 16),
                1);
        simulation.recording = false;
        Model model = new Model(simulation.start(), 1);
        model.fill();
        model.run(15);
        simulation.runUntilIdle();
        SimulatedJournal journal = simulation.journal;
        MemoryStore store = simulation.stores.get(0);
        Runnable restore = store.checkpoint();
        int losses = 0;
        for (ByteBuffer slot : List.copyOf(store.objects().keySet())) {
            restore.run();
            simulation.journal = journal.copy();
            store.objects().remove(slot);
            model.recover();
            List<Integer> lost = model.readAll();
            assertThat(lost).hasSizeLessThanOrEqualTo(1);
            losses += lost.size();
        }
        assertThat(losses).as("blocks that are not in the write queue").isBetween(64 - 14, 64);
    }

    private static int submit(Simulation simulation, int block, int kind) {
        byte[] contents = new byte[GEOMETRY.blockSize()];
        AtomicReference<Lease> lease = new AtomicReference<>();
        Runnable write = () -> {
            lease.get().write(block, contents);
            lease.get().close();
        };
        lease.set(simulation.blocks().lease(new Model.Callbacks(write, () -> {})));
        if (kind == 0) {
            lease.get().read(block);
            lease.get().close();
            return 0;
        } else if (kind == 1) {
            write.run();
        } else {
            lease.get().prefetch(block);
        }
        return 1;
    }

    /** After each group of writes, the slots of the file that changed, and then those that were written, in order. */
    private List<List<Integer>> snapshotsDiffer(Subject subject, Workload workload) throws IOException {
        Path file = folder.resolve("volume-" + volumes.size());
        Simulation simulation = onFile(subject, file);
        StoreNeed.Slots need = (StoreNeed.Slots) simulation.blueprint.store();
        int slotBytes = need.payloadBytes() + Sealing.OVERHEAD;
        IntSupplier blocks = workload.over(GEOMETRY.capacity(), 1);
        List<List<Integer>> changes = new ArrayList<>();
        byte[] before = Files.readAllBytes(file);
        int headerBytes = (int) (before.length - need.count() * slotBytes);
        for (int group = 0; group < 80; group++) {
            simulation.access(IntStream.generate(blocks).limit(1 + group % 24).toArray(), true);
            byte[] after = Files.readAllBytes(file);
            assertThat(after).hasSameSizeAs(before);
            List<Integer> changed = new ArrayList<>();
            for (int at = headerBytes % slotBytes; at < after.length; at += slotBytes) {
                if (at >= headerBytes && !Arrays.equals(before, at, at + slotBytes, after, at, at + slotBytes)) {
                    changed.add(at);
                }
            }
            changes.add(changed);
            before = after;
        }
        for (Transcript.Write write : simulation.transcript.writes()) {
            changes.add(Transcript.split(write.batch().labels()).stream()
                    .map(label -> label.getInt(12))
                    .toList());
        }
        return changes;
    }

    private Simulation onFile(Subject subject, Path file) {
        Simulation simulation = new Simulation(subject, GEOMETRY, volumes.size());
        volumes.add(new VolumeStore(file, (StoreNeed.Slots) simulation.blueprint.store()));
        simulation.realStore = volumes.get(volumes.size() - 1);
        return simulation.start();
    }
}
