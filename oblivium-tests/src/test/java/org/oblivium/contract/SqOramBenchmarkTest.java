package org.oblivium.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.oblivium.crypto.Sealer;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.StoreNeed;
import org.oblivium.store.VolumeStore;

/**
 * The paper's Table 2: sequential reads of a sequentially written array, before and after a tenth of it is rewritten at
 * random. The scheme, the driver and the volume are real, and the journal is in memory, so that no cost that both
 * schemes share flatters the ratio. Passes take turns, so that a busy machine slows them alike.
 */
@Tag("benchmark")
class SqOramBenchmarkTest {
    private static final Geometry GEOMETRY = new Geometry(Integer.getInteger("oblivium.blocks", 16_384), 4096);
    private static final int PASSES = Integer.getInteger("oblivium.passes", 15);
    private static final int BLOCKS_PER_REQUEST = 256;

    @TempDir
    Path folder;

    private record Disk(String name, Simulation simulation, VolumeStore volume, List<Double> speeds) {}

    @Test
    void sequentialReads() {
        Sealer.warmUp();
        Subject inOram = Subject.of("sqoram", "sqoram.access-time-map=oram");
        List<Disk> disks = List.of(
                prepare("encrypt-only", Subject.of("encrypt-only"), false),
                prepare("sqoram", Subject.of("sqoram"), false),
                prepare("sqoram, after random writes", Subject.of("sqoram"), true),
                prepare("sqoram, map in the ORAM", inOram, false),
                prepare("the same, after random writes", inOram, true));
        double mebibytes = (double) GEOMETRY.capacity() * GEOMETRY.blockSize() / (1 << 20);
        Map<Disk, Long> seeks = new IdentityHashMap<>();
        for (int pass = -3; pass < PASSES; pass++) {
            for (Disk disk : disks) {
                long seeksBefore = disk.volume.seeks();
                long start = System.nanoTime();
                sweep(disk.simulation, IntStream.range(0, GEOMETRY.capacity()).toArray(), false);
                if (pass >= 0) {
                    disk.speeds.add(mebibytes * 1e9 / (System.nanoTime() - start));
                }
                seeks.putIfAbsent(disk, disk.volume.seeks() - seeksBefore);
            }
        }
        for (Disk disk : disks) {
            System.out.printf(
                    Locale.ROOT,
                    "%-30s %7.0f MiB/s  %4.0f%% of encrypt-only  %6.2f seeks/MiB with cold maps%n",
                    disk.name,
                    median(disk),
                    100 * median(disk) / median(disks.get(0)),
                    seeks.get(disk) / mebibytes);
            assertThat(disk.simulation.meters.lostBlocks()).isZero();
            disk.volume.close();
        }
        double kept = median(disks.get(2)) / median(disks.get(1));
        System.out.printf(
                Locale.ROOT,
                "kept after random writes: %.0f%%, and %.0f%% with the map in the ORAM%n",
                100 * kept,
                100 * median(disks.get(4)) / median(disks.get(3)));
        assertThat(median(disks.get(1)) / median(disks.get(0)))
                .as("share of encrypt-only")
                .isGreaterThanOrEqualTo(0.5);
        assertThat(kept).as("share kept after random writes").isGreaterThanOrEqualTo(0.85);
    }

    private Disk prepare(String name, Subject subject, boolean aged) {
        Simulation simulation = new Simulation(subject, GEOMETRY, 1);
        VolumeStore volume = new VolumeStore(folder.resolve(name), (StoreNeed.Slots) simulation.blueprint.store());
        simulation.realStore = volume;
        simulation.recording = false;
        simulation.healBytes = 0;
        sweep(simulation.start(), IntStream.range(0, GEOMETRY.capacity()).toArray(), true);
        if (aged) {
            sweep(
                    simulation,
                    new SplittableRandom(1)
                            .ints(GEOMETRY.capacity() / 10, 0, GEOMETRY.capacity())
                            .toArray(),
                    true);
        }
        return new Disk(name, simulation.start(), volume, new ArrayList<>());
    }

    private static void sweep(Simulation simulation, int[] blocks, boolean writing) {
        for (int from = 0; from < blocks.length; from += BLOCKS_PER_REQUEST) {
            simulation.access(
                    Arrays.copyOfRange(blocks, from, Math.min(blocks.length, from + BLOCKS_PER_REQUEST)), writing);
        }
    }

    private static double median(Disk disk) {
        return disk.speeds.stream().sorted().toList().get(PASSES / 2);
    }
}
