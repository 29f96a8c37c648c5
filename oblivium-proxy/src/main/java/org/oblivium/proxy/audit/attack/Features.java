package org.oblivium.proxy.audit.attack;

import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import java.util.Arrays;
import org.oblivium.proxy.audit.recording.Observation;
import org.oblivium.proxy.audit.recording.View;

/** Describes rounds by figures that do not depend on the key: counts, repeats, and the ages of labels. */
final class Features {
    /** Ages are counted in bins that double in width. */
    static final int AGE_BINS = 14;

    private static final int SNAPSHOT_ROUNDS = 4;

    private Features() {}

    static int bin(int age) {
        return Math.min(AGE_BINS - 1, Integer.SIZE - Integer.numberOfLeadingZeros(age));
    }

    /** A row for each round. */
    static double[][] ofRounds(View view) {
        int[] lastTouch = neverTouched(view);
        double[][] rows = new double[view.rounds().size()][];
        int sinceAnyWrite = 0;
        for (int now = 0; now < rows.length; now++) {
            Observation round = view.rounds().get(now);
            double[] sinceWrite = new double[AGE_BINS];
            Int2IntOpenHashMap peers = new Int2IntOpenHashMap();
            for (int written : round.writtenIn()) {
                sinceWrite[written < 0 ? AGE_BINS - 1 : bin(now - written)]++;
                peers.addTo(written, 1);
            }
            sinceAnyWrite = round.written().length == 0 ? sinceAnyWrite + 1 : 0;
            double[] counts = {
                round.read().length,
                sinceAnyWrite,
                round.written().length,
                round.deleted(),
                (double) round.bitBias(),
                new IntOpenHashSet(round.written()).size(),
                // Padding takes the oldest objects, which were written together. A miss takes one from anywhere.
                peers.size(),
                (double) peers.values().intStream().filter(count -> count == 1).count(),
                (double) peers.values().intStream().filter(count -> count == 2).count()
            };
            rows[now] = join(counts, sinceWrite, ages(round.touched(), now, lastTouch));
        }
        return rows;
    }

    /** A row for each snapshot of a volume, from the slots that differ from the snapshot before. */
    static double[][] ofSnapshots(View view) {
        int[] lastChange = neverTouched(view);
        double[][] rows = new double[view.rounds().size() / SNAPSHOT_ROUNDS][];
        for (int now = 0; now < rows.length; now++) {
            int[] changed = view.rounds().subList(now * SNAPSHOT_ROUNDS, (now + 1) * SNAPSHOT_ROUNDS).stream()
                    .flatMapToInt(round -> Arrays.stream(round.written()))
                    .sorted()
                    .distinct()
                    .toArray();
            double[] gaps = new double[AGE_BINS];
            for (int i = 1; i < changed.length; i++) {
                gaps[bin(changed[i] - changed[i - 1])]++;
            }
            double[] counts = {changed.length, Arrays.stream(changed).average().orElse(0)};
            rows[now] = join(counts, gaps, ages(changed, now, lastChange));
        }
        return rows;
    }

    private static int[] neverTouched(View view) {
        int[] last = new int[view.labels()];
        Arrays.fill(last, -1);
        return last;
    }

    private static double[] ages(int[] labels, int now, int[] last) {
        double[] bins = new double[AGE_BINS];
        for (int label : labels) {
            bins[last[label] < 0 ? AGE_BINS - 1 : bin(now - last[label])]++;
            last[label] = now;
        }
        return bins;
    }

    private static double[] join(double[]... parts) {
        return Arrays.stream(parts).flatMapToDouble(Arrays::stream).toArray();
    }
}
