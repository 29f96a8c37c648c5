package org.oblivium.scheme.sqoram;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.oblivium.spi.ObjectId;

/**
 * Where everything lies on the volume. The levels follow one another. Each has two buffers of two generations, and a
 * generation is its buckets, each followed by its leaves of the buffer map, and then the map's inner nodes. The last
 * level has one slot for each address.
 */
final class Layout {
    private static final int GENERATIONS_PER_LEVEL = 4;

    final int addresses;

    /** The paper's beta. */
    final int bucketBlocks;

    final int blockSize;
    final int payloadBytes;
    final int lastLevel;

    /** The entries in a node of a buffer map. */
    final int fanout;

    final int leavesPerBucket;

    /** How many slots of the last level a flush rewrites: a bucket at most, so that a pass ends with its merge. */
    final int stride;

    private final long[] levelStarts;

    /** For each level, the nodes of a buffer map at each height, from the leaves up to the root. */
    private final int[][] nodeCounts;

    private final long[] generationSlots;

    Layout(int addresses, int bucketBlocks, int blockSize) {
        this.addresses = addresses;
        this.bucketBlocks = bucketBlocks;
        this.blockSize = blockSize;
        payloadBytes = Entry.HEAD_BYTES + blockSize;
        fanout = payloadBytes / Integer.BYTES;
        leavesPerBucket = divideUp(bucketBlocks, fanout);
        lastLevel = Math.max(1, Integer.SIZE - Integer.numberOfLeadingZeros(divideUp(addresses, bucketBlocks) - 1));
        stride = divideUp(addresses, 1 << lastLevel);
        levelStarts = new long[lastLevel + 1];
        nodeCounts = new int[lastLevel][];
        generationSlots = new long[lastLevel];
        for (int level = 0; level < lastLevel; level++) {
            IntStream.Builder counts = IntStream.builder();
            for (int nodes = leavesPerBucket << level; nodes > 1; nodes = divideUp(nodes, fanout)) {
                counts.add(nodes);
            }
            nodeCounts[level] = counts.add(1).build().toArray();
            generationSlots[level] = ((long) bucketBlocks << level)
                    + Arrays.stream(nodeCounts[level]).sum();
            levelStarts[level + 1] = levelStarts[level] + GENERATIONS_PER_LEVEL * generationSlots[level];
        }
    }

    static int divideUp(int dividend, int divisor) {
        return (dividend - 1) / divisor + 1;
    }

    long slots() {
        return levelStarts[lastLevel] + addresses;
    }

    /** What a flush writes once every level is in use, but for inner nodes. */
    long flushBytes() {
        return ((long) lastLevel * (bucketBlocks + leavesPerBucket) + stride) * payloadBytes;
    }

    int positions(Run run) {
        return bucketBlocks << run.level();
    }

    /** The entry at a position of a run. In the last level, the position is the address. */
    ObjectId entry(Run run, int position) {
        if (run.level() == lastLevel) {
            return run.object(levelStarts[lastLevel] + position);
        }
        return run.object(bucketStart(run, position / bucketBlocks) + position % bucketBlocks);
    }

    /** The pass that last wrote an address of the last level, after this many flushes. One must have. */
    Run lastPass(int address, long flushes) {
        Run pass = requireNonNull(Run.writtenAt(lastLevel, flushes));
        return address / stride < pass.bucketAt(flushes) ? pass : new Run(lastLevel, pass.number() - 1);
    }

    int rootHeight(Run run) {
        return nodeCounts[run.level()].length - 1;
    }

    int nodes(Run run, int height) {
        return nodeCounts[run.level()][height];
    }

    ObjectId node(Run run, int height, int index) {
        if (height == 0) {
            return run.object(bucketStart(run, index / leavesPerBucket) + bucketBlocks + index % leavesPerBucket);
        }
        long slot = bucketStart(run, run.buckets()) + index;
        for (int below = 1; below < height; below++) {
            slot += nodes(run, below);
        }
        return run.object(slot);
    }

    /** The position of the first entry that a leaf lists. */
    int firstPosition(int leaf) {
        return leaf / leavesPerBucket * bucketBlocks + leaf % leavesPerBucket * fanout;
    }

    private long bucketStart(Run run, int bucket) {
        return levelStarts[run.level()]
                + (2L * run.buffer() + run.generation()) * generationSlots[run.level()]
                + (long) bucket * (bucketBlocks + leavesPerBucket);
    }
}
