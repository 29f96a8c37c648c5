package org.oblivium.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.round.Contents;
import org.oblivium.round.Lease;
import org.oblivium.round.Pace;
import org.oblivium.spi.Geometry;

/** At a constant rate, rounds go on while the command thread is busy, and no write is lost by that. */
class BeatTest {
    private static final Geometry GEOMETRY = new Geometry(256, 16);
    private static final Pace PACE = new Pace(Duration.ofNanos(200_000), 8);
    private static final int BLOCKS = 12;

    private final Deque<Runnable> tasks = new ArrayDeque<>();
    private final List<Integer> rounds = new ArrayList<>();
    private final SplittableRandom random = new SplittableRandom(1);

    /** How many more rounds must begin before the command thread gets to its tasks. */
    private int busyRounds;

    @ParameterizedTest
    @ValueSource(strings = {"waffle", "pancake", "treebeard", "ortoa", "sqoram"})
    void roundsGoOnWithoutTheCommandThread(String scheme) throws InterruptedException {
        Simulation simulation = start(scheme);
        byte[] expected = new byte[BLOCKS];
        int late = 0;
        for (int step = 1; step <= 60; step++) {
            int block = random.nextInt(BLOCKS);
            Lease lease = simulation.blocks().lease(Lease.Owner.whenReleased(() -> {}));
            expected[block] = (byte) step;
            lease.write(block, filled(expected[block]));
            lease.close();
            busyRounds = random.nextInt(2) * (2 + random.nextInt(3));
            int wanted = busyRounds;
            int before = rounds.size();
            simulation.driver.step(Duration.ofSeconds(1));
            assertThat(rounds.size() - before).isGreaterThanOrEqualTo(wanted);
            late += wanted > 0 ? 1 : 0;
            if (step % 20 == 0) {
                simulation.start().driver.keep(PACE);
            }
        }
        assertThat(late).isPositive();
        assertThat(rounds).containsOnly(PACE.accesses());

        simulation.start().runUntilIdle();
        for (int block = 0; block < BLOCKS; block++) {
            Lease lease = simulation.blocks().lease(Lease.Owner.whenReleased(() -> {}));
            Contents contents = lease.read(block);
            lease.close();
            simulation.runUntilIdle();
            assertThat(contents.bytes()).isEqualTo(filled(expected[block]));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"waffle", "ortoa"})
    void aWriteReachesTheSchemeEvenIfEveryCutIsLate(String scheme) throws InterruptedException {
        Simulation simulation = start(scheme);
        Lease lease = simulation.blocks().lease(Lease.Owner.whenReleased(() -> {}));
        lease.write(3, filled((byte) 7));
        lease.close();
        for (int step = 0; step < 3; step++) {
            busyRounds = 2;
            simulation.driver.step(Duration.ofSeconds(1));
        }
        assertThat(simulation.blocks().idle()).isTrue();
    }

    private Simulation start(String scheme) {
        Simulation simulation = new Simulation(
                        scheme.equals("ortoa") ? Subject.of(scheme, "ortoa.variant=tee") : Subject.of(scheme),
                        GEOMETRY,
                        1)
                .start();
        simulation.driver.keep(PACE);
        simulation.commandThread = task -> {
            tasks.add(task);
            runTasks();
        };
        simulation.fetches = blocks -> {
            rounds.add(blocks.size());
            busyRounds--;
            runTasks();
        };
        return simulation;
    }

    private void runTasks() {
        while (busyRounds <= 0 && !tasks.isEmpty()) {
            tasks.remove().run();
        }
    }

    private static byte[] filled(byte value) {
        byte[] block = new byte[GEOMETRY.blockSize()];
        Arrays.fill(block, value);
        return block;
    }
}
