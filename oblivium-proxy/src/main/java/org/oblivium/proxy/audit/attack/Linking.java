package org.oblivium.proxy.audit.attack;

import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import org.oblivium.proxy.audit.internal.Learner;
import org.oblivium.proxy.audit.recording.Observation;
import org.oblivium.proxy.audit.recording.Recording;
import org.oblivium.proxy.audit.recording.View;

/** Tells which rounds came back to the same keys, without naming any key. */
final class Linking {
    /** Both pairs of a question are equally far apart, so that knowing the workload is no help. */
    private static final int[] DISTANCES = {1, 4, 16, 64, 256};

    private Linking() {}

    static Tally attack(Recording recording) {
        double[] counts = recording.view().counts();
        Tally tally = new Tally();
        for (int distance : DISTANCES) {
            int pairs = Math.max(0, recording.rounds() - distance);
            double[][] features = new double[pairs][];
            double[] shared = new double[pairs];
            for (int first = 0; first < pairs; first++) {
                features[first] = describe(recording.view(), counts, first, first + distance);
                shared[first] = common(recording.blocks(first), recording.blocks(first + distance))
                        .size();
            }
            new Learner(features, shared).markIn(tally);
        }
        return tally;
    }

    /** How long after the first round the second one's objects were written, and the labels that both touched. */
    private static double[] describe(View view, double[] counts, int first, int second) {
        double[] row = new double[Features.AGE_BINS + 2];
        Observation later = view.rounds().get(second);
        for (int written : later.writtenIn()) {
            if (written >= first) {
                row[Features.bin(written - first)]++;
            }
        }
        IntSet labels = common(view.rounds().get(first).touched(), later.touched());
        row[Features.AGE_BINS] = labels.size();
        row[Features.AGE_BINS + 1] =
                labels.intStream().mapToDouble(label -> 1 / counts[label]).sum();
        return row;
    }

    private static IntSet common(int[] some, int[] others) {
        IntSet first = new IntOpenHashSet(some);
        IntSet both = new IntOpenHashSet();
        for (int other : others) {
            if (first.contains(other)) {
                both.add(other);
            }
        }
        return both;
    }
}
