package org.oblivium.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.round.Contents;
import org.oblivium.round.Lease;
import org.oblivium.spi.Geometry;

/** What ORTOA promises beyond the contract of every scheme. */
class OrtoaTest {
    private static final Geometry SMALL = new Geometry(64, 16);
    private static final int BLOCK = 7;

    @Test
    void fheIsStillRightAfterTenThousandReadsOfOneBlock() {
        Simulation simulation = simulate("fhe", new Geometry(64, 160));
        simulation.recording = false;
        simulation.healBytes = 0;
        byte[] contents = write(simulation.start(), 1);
        for (int round = 0; round < 200; round++) {
            assertThat(read(simulation, 50)).hasSize(50).allMatch(found -> Arrays.equals(found, contents));
        }
    }

    @Test
    void fheRefreshesOnTheSameScheduleForReadsAndWrites() {
        List<List<Integer>> schedules = new ArrayList<>();
        for (boolean writing : new boolean[] {false, true}) {
            Simulation simulation = simulate("fhe", SMALL).start();
            for (int round = 0; round < 22; round++) {
                simulation.access(new int[50], writing);
            }
            schedules.add(simulation.transcript.writes().stream()
                    .map(write -> write.batch().deleteCount())
                    .toList());
        }
        assertThat(schedules.get(0))
                .isEqualTo(schedules.get(1))
                .filteredOn(creates -> creates > 0)
                .hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"lbl", "tee", "fhe"})
    void aBlockOfSeveralCiphertextsOrAnOddSizeWorks(String variant) {
        Simulation simulation = simulate(variant, new Geometry(64, 601)).start();
        write(simulation, 1);
        byte[] contents = write(simulation, 2);
        assertThat(read(simulation, 2)).containsExactly(contents, contents);
    }

    @ParameterizedTest
    @CsvSource({"lbl,false", "lbl,true", "tee,false", "tee,true", "fhe,false", "fhe,true"})
    void aWriteThatMeetsADamagedObjectIsKeptAndSendsWhatAReadWould(String variant, boolean missing) {
        List<List<Long>> traffic = new ArrayList<>();
        for (boolean writing : new boolean[] {false, true}) {
            Simulation simulation = simulate(variant, SMALL).start();
            write(simulation, 1);
            simulation.stores.get(0).objects().values().forEach(object -> new SplittableRandom(1).nextBytes(object));
            byte[] expected =
                    writing ? write(simulation, 2) : read(simulation, 1).get(0);
            assertThat(expected == null).isEqualTo(!writing);

            assertThat(read(simulation.start(), 1)).containsExactly(expected);
            assertThat(read(simulation, 1)).containsExactly(expected);
            assertThat(simulation.meters.schemeFigures()).containsEntry("ortoa_held_blocks", 0.0);
            traffic.add(simulation.transcript.writes().stream()
                    .map(write -> write.batch().bytes())
                    .toList());
        }
        assertThat(traffic.get(0)).isEqualTo(traffic.get(1));
    }

    @Test
    void lblNoticesAChangeToAnyBitOfALabel() {
        Simulation simulation = simulate("lbl", SMALL).start();
        for (int bit = 0; bit < 128; bit++) {
            write(simulation, bit);
            write(simulation, bit);
            simulation.stores.get(0).objects().values().iterator().next()[80 + bit / 8] ^= (byte) (1 << (bit % 8));
            assertThat(read(simulation, 1)).as("bit %d", bit).containsOnlyNulls();
        }
    }

    /** The old contents are gone from the object by the time the reply is lost, and must come from a receipt. */
    @ParameterizedTest
    @ValueSource(strings = {"lbl", "tee", "fhe"})
    void aReadBeforeAWriteInOneRoundSurvivesALostConnectionAtAnyMoment(String variant) {
        Seeds.forEach(12, moment -> {
            Simulation simulation = simulate(variant, SMALL).start();
            byte[] old = write(simulation, 1);
            long rounds = simulation.meters.roundCount();
            Lease lease = lease(simulation);
            Contents before = lease.read(BLOCK);
            lease.write(BLOCK, contents(simulation, 2));
            lease.close();
            simulation.faults.disconnectIn(moment);
            simulation.runUntilIdle();
            assertThat(simulation.meters.roundCount()).isEqualTo(rounds + 1);
            assertThat(before.bytes()).isEqualTo(old);
            assertThat(read(simulation, 1)).containsExactly(contents(simulation, 2));
        });
    }

    @Test
    void aStoreThatLacksTheLastStepIsRefusedAtStart() {
        Simulation simulation = simulate("lbl", SMALL).start();
        write(simulation, 1);
        Runnable stepBack = simulation.stores.get(0).checkpoint();
        write(simulation, 2);
        stepBack.run();
        assertThatThrownBy(simulation::start).hasMessageContaining("has lost batches 2 to 2");
    }

    @Test
    void aCopyThatIsOneStepBehindWithNoOpenRoundIsRefused() {
        Simulation simulation = simulate("lbl", SMALL).start();
        write(simulation, 1);
        SimulatedJournal stale = simulation.journal.copy();
        write(simulation, 2);
        simulation.journal = stale;
        assertThatThrownBy(simulation::start).hasMessageContaining("stale copy");
    }

    /** Whatever the mix of reads and blind writes, and whenever they arrive, each costs exactly one request. */
    @Test
    void everyMixOnAFewHotBlocksSendsTheSameLabels() {
        Set<List<ByteBuffer>> transcripts = new HashSet<>();
        Seeds.forEach(20, seed -> {
            Simulation simulation = new Simulation(Subject.of("ortoa", "ortoa.round-accesses=5"), SMALL, 1).start();
            SplittableRandom arrivals = new SplittableRandom(1);
            SplittableRandom kinds = new SplittableRandom(seed);
            for (int step = 0; step < 60; step++) {
                for (int commands = arrivals.nextInt(9); commands > 0; commands--) {
                    Lease lease = lease(simulation);
                    int block = arrivals.nextInt(3);
                    if (kinds.nextBoolean()) {
                        lease.read(block);
                    } else {
                        lease.write(block, contents(simulation, kinds.nextInt(2)));
                    }
                    lease.close();
                }
                simulation.step();
            }
            simulation.runUntilIdle();
            transcripts.add(simulation.transcript.writes().stream()
                    .map(write -> ByteBuffer.wrap(write.batch().labels()))
                    .toList());
        });
        assertThat(transcripts).hasSize(1);
    }

    @Test
    void twoRoundAnswersOnlyOnceTheStoreHasTheWrite() {
        assertThat(writesSeenAtTheReply("two-round")).isOne();
        assertThat(writesSeenAtTheReply("encrypt-only")).as("the control").isZero();
    }

    private static int writesSeenAtTheReply(String scheme) {
        Simulation simulation = new Simulation(Subject.of(scheme), SMALL, 1).start();
        AtomicInteger seen = new AtomicInteger(-1);
        Lease lease =
                simulation.blocks().lease(new Model.Callbacks(() -> {}, () -> seen.set(simulation.storedObjects())));
        lease.write(BLOCK, contents(simulation, 1));
        lease.close();
        simulation.runUntilIdle();
        return seen.get();
    }

    private static Simulation simulate(String variant, Geometry geometry) {
        return new Simulation(Subject.of("ortoa", "ortoa.variant=" + variant), geometry, 1);
    }

    private static Lease lease(Simulation simulation) {
        return simulation.blocks().lease(new Model.Callbacks(() -> {}, () -> {}));
    }

    private static byte[] contents(Simulation simulation, long seed) {
        byte[] contents = new byte[simulation.geometry.blockSize()];
        new SplittableRandom(seed).nextBytes(contents);
        return contents;
    }

    private static byte[] write(Simulation simulation, long seed) {
        Lease lease = lease(simulation);
        lease.write(BLOCK, contents(simulation, seed));
        lease.close();
        simulation.runUntilIdle();
        return contents(simulation, seed);
    }

    private static List<byte[]> read(Simulation simulation, int times) {
        Lease lease = lease(simulation);
        List<Contents> promised =
                Stream.generate(() -> lease.read(BLOCK)).limit(times).toList();
        lease.close();
        simulation.runUntilIdle();
        return promised.stream().map(Contents::bytes).toList();
    }
}
