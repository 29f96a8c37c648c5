package org.oblivium.proxy.audit.recording;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.IntConsumer;
import org.oblivium.proxy.audit.workload.Sequence;
import org.oblivium.spi.Blueprint;
import org.oblivium.spi.Gauge;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.Prf;
import org.oblivium.spi.Probe;
import org.oblivium.spi.SchemeContext;
import org.oblivium.spi.Sealing;
import org.oblivium.spi.Tables;

/**
 * One sequence, played through one scheme. Attacks work from the view; the rest is there to mark their answers.
 *
 * @param roundAccesses how many of the sequence's accesses each round took
 * @param probes what the scheme told of itself, in order
 */
public record Recording(Sequence sequence, int roundAccesses, View view, Map<Probe, int[]> probes) {
    private static final int MAX_ROUNDS = 1 << 16;

    /** No label depends on a block's bytes, so runs use the smallest blocks. */
    public static Geometry geometry(Sequence sequence) {
        return new Geometry(sequence.capacity(), Geometry.MIN_BLOCK_SIZE);
    }

    /**
     * Plays whole rounds of the sequence.
     *
     * @param clients the accesses in each round, if the scheme takes that many
     * @param warm whether the scheme is told the frequencies in the sequence's sample
     */
    public static Recording of(Sequence sequence, Blueprint blueprint, int clients, boolean warm, long seed) {
        Map<Probe, IntList> heard = new EnumMap<>(Probe.class);
        Blueprint probed = new Blueprint(
                blueprint.maxAccesses(),
                blueprint.store(),
                blueprint.changesUpFront(),
                context -> blueprint.factory().apply(new Probing(context, heard)));
        Tap tap = new Tap(blueprint.store());
        Rig rig =
                new Rig(geometry(sequence), probed, tap::before, warm ? sequence.sampleCounts() : new double[0], seed);
        tap.start();
        int size = Math.min(Math.min(clients, blueprint.maxAccesses()), sequence.length());
        for (int round = 0; round < Math.min(MAX_ROUNDS, sequence.length() / size); round++) {
            for (int i = round * size; i < (round + 1) * size; i++) {
                rig.access(sequence.blocks()[i], sequence.kinds()[i]);
            }
            rig.drain();
            tap.endRound();
        }
        Map<Probe, int[]> probes = new EnumMap<>(Probe.class);
        heard.forEach((probe, values) -> probes.put(probe, values.toIntArray()));
        return new Recording(sequence, size, tap.view(), probes);
    }

    public int rounds() {
        return view.rounds().size();
    }

    /** The blocks that a round was asked for. */
    public int[] blocks(int round) {
        return Arrays.copyOfRange(sequence.blocks(), round * roundAccesses, (round + 1) * roundAccesses);
    }

    public int writes(int round) {
        return sequence.writes(round * roundAccesses, (round + 1) * roundAccesses);
    }

    /** The objects that the store saw read or written, for each access. */
    public double objectsPerAccess() {
        double objects = view.rounds().stream()
                .mapToDouble(round -> round.read().length + round.written().length)
                .sum();
        return objects / rounds() / roundAccesses;
    }

    private record Probing(SchemeContext context, Map<Probe, IntList> heard) implements SchemeContext {
        @Override
        public IntConsumer probe(Probe probe) {
            return heard.computeIfAbsent(probe, unused -> new IntArrayList())::add;
        }

        @Override
        public Tables tables() {
            return context.tables();
        }

        @Override
        public Prf prf(String purpose) {
            return context.prf(purpose);
        }

        @Override
        public Sealing sealing(String purpose) {
            return context.sealing(purpose);
        }

        @Override
        public Gauge gauge(String name, String description) {
            return context.gauge(name, description);
        }

        @Override
        public double[] expectedFrequencies() {
            return context.expectedFrequencies();
        }
    }
}
