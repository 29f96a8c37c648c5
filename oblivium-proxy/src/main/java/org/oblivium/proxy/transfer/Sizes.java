package org.oblivium.proxy.transfer;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What a source holds, and the blocks that it would take. Strings are measured, and collections judged by a sample. */
public final class Sizes {
    static final int SAMPLE_ELEMENTS = 16;

    private static final List<Integer> BLOCK_SIZES =
            IntStream.rangeClosed(6, 16).mapToObj(bits -> 1 << bits).toList();

    /** What an access costs besides its block, as if in bytes. */
    private static final int ACCESS_BYTES = 256;

    /** A command seldom touches more of a collection than this, however large it is. */
    private static final int TOUCHED_BYTES = 4096;

    private static final int ELEMENT_OVERHEAD_BYTES = 8;
    private static final double PAGE_FILL = 0.7;

    private final Map<ValueType, LongSummaryStatistics> byShape = new EnumMap<>(ValueType.class);
    private final Map<Integer, Need> needs = new TreeMap<>();

    private static final class Need {
        long blocks;
        long leastBlocks;
        double cost;
    }

    Sizes(int presentBlockSize) {
        Stream.concat(BLOCK_SIZES.stream(), Stream.of(presentBlockSize)).forEach(size -> needs.put(size, new Need()));
    }

    void addString(long bytes) {
        count(ValueType.STRING, bytes);
        needs.forEach((size, need) -> {
            need.blocks += blocks((double) bytes, size);
            need.leastBlocks += blocks((double) bytes, size);
            need.cost += (double) blocks((double) bytes, size) * (size + ACCESS_BYTES);
        });
    }

    void addCollection(ValueType valueType, long length, ValueType.Page sample) {
        double mean = sample.elements().stream()
                .mapToLong(
                        words -> words.stream().mapToLong(word -> word.length).sum())
                .average()
                .orElse(0);
        count(valueType, (long) (mean * (double) length));
        double itemBytes = mean + ELEMENT_OVERHEAD_BYTES;
        // A sorted set keeps each member under its name and under its score.
        double items =
                (double) length * (valueType == ValueType.ZSET ? 2 : 1) + (valueType == ValueType.STREAM ? 1 : 0);
        needs.forEach((size, need) -> {
            double perPage = Math.max(1, Math.floor(size / itemBytes) * (valueType == ValueType.LIST ? 1 : PAGE_FILL));
            long blocks = items * itemBytes <= size ? 1 : (long) Math.ceil(items / perPage) * blocks(itemBytes, size);
            need.blocks += blocks;
            need.leastBlocks++;
            need.cost +=
                    (double) Math.min(blocks, blocks(Math.max(itemBytes, TOUCHED_BYTES), size)) * (size + ACCESS_BYTES);
        });
    }

    /** About how many blocks the data takes, at the proxy's block size or the suggested one. */
    public long blocks(int blockSize) {
        return requireNonNull(needs.get(blockSize)).blocks;
    }

    /** A lower bound on the blocks that the data takes, which does not depend on the samples. */
    public long leastBlocks(int blockSize) {
        return requireNonNull(needs.get(blockSize)).leastBlocks;
    }

    /** The size at which using every key once moves the fewest bytes. */
    public int suggestedBlockSize() {
        return Collections.min(BLOCK_SIZES, Comparator.comparingDouble(size -> requireNonNull(needs.get(size)).cost));
    }

    /** Room for twice the data, rounded up to two digits. */
    public long suggestedCapacity() {
        return new BigDecimal(Math.max(1000, 2 * blocks(suggestedBlockSize())))
                .round(new MathContext(2, RoundingMode.UP))
                .longValue();
    }

    /** A table with a row for each type. */
    public String table() {
        StringBuilder table = new StringBuilder(
                String.format(Locale.ROOT, "%-8s %12s %16s %12s %14s%n", "Type", "Keys", "Bytes", "Mean", "Largest"));
        byShape.forEach((valueType, sizes) -> table.append(String.format(
                Locale.ROOT,
                "%-8s %,12d %,16d %,12.0f %,14d%n",
                valueType.name().toLowerCase(Locale.ROOT),
                sizes.getCount(),
                sizes.getSum(),
                sizes.getAverage(),
                sizes.getMax())));
        return table.toString();
    }

    private void count(ValueType valueType, long bytes) {
        byShape.computeIfAbsent(valueType, unused -> new LongSummaryStatistics())
                .accept(bytes);
    }

    private static long blocks(double bytes, int blockSize) {
        return Math.max(1, (long) Math.ceil(bytes / blockSize));
    }
}
