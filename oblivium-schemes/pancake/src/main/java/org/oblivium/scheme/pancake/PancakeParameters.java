package org.oblivium.scheme.pancake;

import java.util.List;
import org.oblivium.spi.Cost;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.Settings;

/**
 * Pancake's parameters. The paper's alpha is always 1/n, and so its delta is 1/2.
 *
 * @param blocks the paper's n
 * @param window w, the accesses in the sliding window
 * @param checkInterval the accesses between two tests for a change
 * @param firstEstimate the fewest accesses from which an estimate is taken
 * @param significance the chance that one test reports a change in a steady workload
 * @param updateCacheBlocks the size of the UpdateCache above which the alarm stands
 */
record PancakeParameters(
        int blocks,
        BatchSizes batchSizes,
        int window,
        int checkInterval,
        int firstEstimate,
        double significance,
        long updateCacheBlocks) {
    static final String UPDATE_CACHE_BYTES = "pancake.update-cache-bytes";
    private static final String BATCH_SIZE = "pancake.batch-size";
    private static final String WINDOW = "pancake.window";
    private static final String CHECK_INTERVAL = "pancake.check-interval";
    private static final String FIRST_ESTIMATE = "pancake.first-estimate";
    private static final String SIGNIFICANCE = "pancake.significance";
    static final List<String> NAMES =
            List.of(BATCH_SIZE, WINDOW, CHECK_INTERVAL, FIRST_ESTIMATE, SIGNIFICANCE, UPDATE_CACHE_BYTES);

    private static final int ROUND_BYTES = 64 << 20;
    private static final int MAX_WINDOW = 1 << 28;
    private static final int TABLE_BYTES_PER_BLOCK = 76;

    static PancakeParameters read(Geometry geometry, Settings settings) {
        int blocks = geometry.capacity();
        int batchSize = settings.integer(BATCH_SIZE, 3, 2, 16);
        // With fewer accesses than blocks, most of the estimate would be guesswork.
        int window =
                settings.integer(WINDOW, (int) Math.min(16L * Math.max(blocks, 256), MAX_WINDOW), blocks, MAX_WINDOW);
        // A test takes time in proportion to the capacity, so the least interval is a share of it.
        int checkInterval = settings.integer(
                CHECK_INTERVAL, Math.min(Math.max(blocks / 8, 256), window), Math.max(blocks / 64, 8), window);
        int firstEstimate = settings.integer(FIRST_ESTIMATE, Math.min(256, checkInterval), 8, window);
        double significance = settings.decimal(SIGNIFICANCE, 1e-6, 1e-12, 0.05);
        long cacheBytes = settings.number(UPDATE_CACHE_BYTES, 1L << 30, 16L * geometry.blockSize(), 1L << 40);
        return new PancakeParameters(
                blocks,
                new BatchSizes(batchSize, ROUND_BYTES / geometry.blockSize()),
                window,
                checkInterval,
                firstEstimate,
                significance,
                cacheBytes / geometry.blockSize());
    }

    /** It leaves out the UpdateCache, whose size depends on the skew of the writes. */
    Cost cost(int accesses) {
        double objects = (double) batchSizes.objects(accesses) / accesses;
        return new Cost(
                objects, objects, 2L * blocks, (long) TABLE_BYTES_PER_BLOCK * blocks + (long) Integer.BYTES * window);
    }
}
