package org.oblivium.proxy.audit.internal;

import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.oblivium.proxy.audit.attack.Tally;
import org.oblivium.proxy.audit.workload.Distribution;

/**
 * Looks for the label of the most popular record. The attack follows the label that was read most in one stretch of
 * requests, and says which of each two batches in the next stretch used the record more. Batches are drawn alike and
 * independently, so without the traffic either answer is as likely.
 */
final class Skew {
    private static final int MAX_RECORDS = 2000;
    private static final double ZIPF_EXPONENT = 0.99;
    private static final int EARLY_REQUESTS = 12_000;
    private static final int ALL_REQUESTS = 32_000;
    private static final int PHASE_REQUESTS = 49_152;
    private static final double RARE_SHARE = 0.015;

    private final Lab lab;
    private final RandomGenerator random;
    private final int records;
    private final int popular;

    /** How often each batch used the popular record, and how often it read the label that the attack followed. */
    private record Run(int batchSize, long[] uses, long[] sightings) {
        Tally mark(int fromRequest, int toRequest) {
            Tally tally = new Tally();
            int from = fromRequest / batchSize / 2;
            int to = toRequest / batchSize / 2;
            for (int pair = from; pair < to; pair++) {
                tally.mark(
                        (double) (pair - from) / (to - from), (double) (uses[2 * pair] - uses[2 * pair + 1]), (double)
                                (sightings[2 * pair] - sightings[2 * pair + 1]));
            }
            return tally;
        }
    }

    /** Makes the records, in a store that must be new. */
    Skew(Lab lab) {
        this.lab = lab;
        random = lab.random();
        records = Math.min(MAX_RECORDS, lab.plan().records());
        popular = random.nextInt(records);
        lab.watcher().load(records);
    }

    void fromTheStart() {
        Distribution zipf = Distribution.zipf(records, ZIPF_EXPONENT);
        int stretch = 800;
        Run run = play(ALL_REQUESTS, 20, stretch, () -> (popular + zipf.draw(random)) % records);
        lab.findings().add(Task.SKEW_EARLY, Evidence.LABELS, run.mark(stretch, EARLY_REQUESTS));
        lab.findings().add(Task.SKEW_LATER, Evidence.LABELS, run.mark(EARLY_REQUESTS, ALL_REQUESTS));
    }

    void rareHotKey() {
        int wide = 512;
        lab.watcher()
                .send(
                        PHASE_REQUESTS / wide,
                        unused -> Trial.reading(Trial.keys(draw(wide, () -> random.nextInt(records)))));
        Run run = play(
                PHASE_REQUESTS, 64, 4096, () -> random.nextDouble() < RARE_SHARE ? popular : random.nextInt(records));
        lab.findings().add(Task.RARE_HOT_KEY, Evidence.LABELS, run.mark(2 * PHASE_REQUESTS / 3, PHASE_REQUESTS));
    }

    private static int[] draw(int count, IntSupplier keys) {
        return IntStream.generate(keys).limit(count).toArray();
    }

    /** {@code stretch} is in requests, and must hold whole pairs of batches. */
    private Run play(int requests, int batchSize, int stretch, IntSupplier keys) {
        int[][] batches = IntStream.range(0, requests / batchSize)
                .mapToObj(unused -> draw(batchSize, keys))
                .toArray(int[][]::new);
        List<long[]> labels = lab.watcher()
                .watch(
                        batches.length,
                        i -> Trial.reading(Trial.keys(batches[i])),
                        Watcher.Style.BACK_TO_BACK,
                        Observation::labelsRead);
        long[] uses = Arrays.stream(batches)
                .mapToLong(batch ->
                        Arrays.stream(batch).filter(key -> key == popular).count())
                .toArray();
        long[] sightings = new long[batches.length];
        int length = stretch / batchSize;
        for (int start = length; start < batches.length; start += length) {
            long followed = maxRead(labels.subList(start - length, start));
            for (int i = start; i < Math.min(batches.length, start + length); i++) {
                sightings[i] = Arrays.stream(labels.get(i))
                        .filter(label -> label == followed)
                        .count();
            }
        }
        return new Run(batchSize, uses, sightings);
    }

    private static long maxRead(List<long[]> batches) {
        Long2IntOpenHashMap counts = new Long2IntOpenHashMap();
        long best = 0;
        for (long[] batch : batches) {
            for (long label : batch) {
                best = counts.addTo(label, 1) >= counts.get(best) ? label : best;
            }
        }
        return best;
    }
}
