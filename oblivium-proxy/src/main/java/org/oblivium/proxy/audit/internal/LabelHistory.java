package org.oblivium.proxy.audit.internal;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.longs.Long2IntMap;
import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;
import java.util.List;

/**
 * In which round the store last saw each label, and how often it has seen it read. Ages are counted in rounds and not in
 * accesses, since a constant rate hides the number of those. Deleted labels are forgotten.
 */
final class LabelHistory {
    /** The moment of a label that has not been seen since the store was formatted. */
    static final int NEVER = -1;

    /** Ages are counted in bins of 0, 1 to 3, 4 to 15 and so on. The last bin is for labels that were never seen. */
    private static final int AGE_BINS = 12;

    private final Long2IntMap lastSeen = new Long2IntOpenHashMap();
    private final Long2IntMap reads = new Long2IntOpenHashMap();
    private final IntList moments = new IntArrayList();

    /**
     * What was known of the labels that some rounds read.
     *
     * @param youngest the latest moment at which any of them had been seen, or {@link #NEVER}
     */
    record Ages(int youngest, double[] features) {}

    LabelHistory() {
        lastSeen.defaultReturnValue(NEVER);
    }

    /** Adds rounds that happened when {@code moment} accesses had been made. */
    Ages add(List<WireRound> rounds, int moment) {
        double[] features = new double[AGE_BINS + 2];
        int total = rounds.stream().mapToInt(round -> round.read.size()).sum();
        int youngest = NEVER;
        int maxReads = 0;
        int[] bins = new int[AGE_BINS];
        for (WireRound round : rounds) {
            int now = moments.size();
            moments.add(moment);
            for (long label : round.read.toLongArray()) {
                int seen = lastSeen.put(label, now);
                int bits = Integer.SIZE - Integer.numberOfLeadingZeros(now - seen);
                bins[seen == NEVER ? AGE_BINS - 1 : Math.min(AGE_BINS - 2, (bits + 1) / 2)]++;
                youngest = Math.max(youngest, seen);
                maxReads = Math.max(maxReads, reads.mergeInt(label, 1, Integer::sum));
            }
            round.written.forEach((long label) -> lastSeen.put(label, now));
            round.deleted.forEach((long label) -> {
                lastSeen.remove(label);
                reads.remove(label);
            });
        }
        for (int bin = 0; bin < AGE_BINS; bin++) {
            features[bin] = (double) bins[bin] / total;
        }
        features[AGE_BINS] = youngest == NEVER ? Integer.MAX_VALUE : moments.size() - youngest;
        features[AGE_BINS + 1] = maxReads;
        return new Ages(youngest == NEVER ? NEVER : moments.getInt(youngest), features);
    }
}
