package org.oblivium.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.Randomness;

/** The stash of a store that is completely full, under 20N uniform requests. */
class TreebeardStashTest {
    private static final int BOUND = 1000;

    @Test
    void staysSmallAtTwoToThe14() {
        assertThat(peakStash(1 << 14, 512)).isLessThan(BOUND);
    }

    @Test
    @Tag("benchmark")
    @Timeout(value = 30, unit = TimeUnit.MINUTES)
    void staysSmallAtTwoToThe17() {
        assertThat(peakStash(1 << 17, 512)).isLessThan(BOUND);
    }

    @Test
    @Tag("benchmark")
    void staysSmallForALoneClient() {
        assertThat(peakStash(1 << 14, 1)).isLessThan(BOUND);
    }

    @Test
    @Tag("benchmark")
    void withThePapersBucketsItStaysUnderItsDefaultLimit() {
        int blocks = 1 << 14;
        assertThat(peakStash(blocks, 512, "treebeard.real-slots=1", "treebeard.dummy-slots=6"))
                .isLessThan(blocks / 16);
    }

    /** This is also the control: when every block is given the same path, the stash does pass the bound. */
    @Test
    void aStashPastItsLimitIsAnAlarmAndChangesNoTraffic() {
        int blocks = 2048;
        int paths = 128;
        List<List<ByteBuffer>> written = new ArrayList<>();
        for (int limit : new int[] {BOUND, blocks}) {
            Subject subject = Subject.of("treebeard", "treebeard.stash-limit=" + limit);
            Simulation simulation = new Simulation(subject, new Geometry(blocks, 16), 1).start();
            Model model = new Model(simulation, 1);
            simulation.spy = round -> new ForwardingRound(round) {
                @Override
                public Randomness random() {
                    return new OnePath(round.random(), paths);
                }
            };
            model.fill();
            assertThat(new Traffic(simulation, 1).meter("treebeard_stash_blocks"))
                    .isGreaterThan(BOUND);
            assertThat(simulation.blocks().alarm() != null).isEqualTo(limit == BOUND);
            simulation.spy = UnaryOperator.identity();
            assertThat(model.readAll()).isEmpty();
            assertThat(simulation.blocks().alarm()).isNull();
            written.add(simulation.transcript.writes().stream()
                    .map(write -> ByteBuffer.wrap(write.batch().labels()))
                    .toList());
        }
        assertThat(written.get(0)).isEqualTo(written.get(1));
    }

    private record OnePath(Randomness honest, int paths) implements Randomness {
        @Override
        public int nextInt(int bound) {
            return bound == paths ? 0 : honest.nextInt(bound);
        }

        @Override
        public long nextLong() {
            return honest.nextLong();
        }

        @Override
        public void fill(byte[] bytes) {
            honest.fill(bytes);
        }
    }

    private static double peakStash(int blocks, int roundSize, String... settings) {
        Simulation simulation = new Simulation(Subject.of("treebeard", settings), new Geometry(blocks, 16), 1);
        simulation.recording = false;
        simulation.healBytes = 0;
        Traffic traffic = new Traffic(simulation.start(), roundSize);
        Model model = new Model(simulation, 1);
        model.fill();
        IntSupplier uniform = Workload.UNIFORM.over(blocks, 1);
        double stash = 0;
        double top = 0;
        for (long sent = 0; sent < 20L * blocks; sent += roundSize) {
            traffic.send(uniform, roundSize, false);
            stash = Math.max(stash, traffic.meter("treebeard_stash_blocks"));
            top = Math.max(top, traffic.meter("treebeard_top_blocks"));
        }
        System.out.printf(
                "N %d, rounds of %d %s: peak stash %.0f, peak top %.0f, %.1f slots a request, %.1f stored a block%n",
                blocks,
                roundSize,
                List.of(settings),
                stash,
                top,
                traffic.meter("treebeard_slots_per_request"),
                (double) simulation.storedObjects() / blocks);
        assertThat(model.readAll()).isEmpty();
        return stash;
    }
}
