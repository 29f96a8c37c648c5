package org.oblivium.scheme.sqoram;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.LongTable;
import org.oblivium.spi.Round;
import org.oblivium.spi.Tables;

/**
 * When each block was last written (section 6.3). It is a tree whose nodes hold their children's access times and are
 * stored in the ORAM like blocks, with a journaled table as its root. By default the tree is only its root.
 *
 * <p>A write queues its block's whole path, and is charged for it even where paths share nodes. Otherwise the rate of
 * flushes would show that writes were sequential. Each node is stored at two addresses, so that one damaged slot does
 * not cost all the blocks below it.
 */
final class AccessTimeMap {
    private static final int COPIES = 2;
    private static final int MIN_ROOT_ENTRIES = 16;

    /** A node of these bytes gives each child a time below zero, which stands for lost. */
    private static final byte LOST = -1;

    /**
     * The tree's size.
     *
     * @param starts the first address of the nodes at each height, from the leaves up, and then the end of them
     */
    record Shape(int blocks, int blockSize, int[] starts) {
        static Shape of(Geometry geometry, boolean inOram) {
            int fanout = geometry.blockSize() / Long.BYTES;
            int address = geometry.capacity();
            IntStream.Builder starts = IntStream.builder().add(address);
            for (int nodes = geometry.capacity(); inOram && nodes > Math.max(fanout, MIN_ROOT_ENTRIES); ) {
                nodes = Layout.divideUp(nodes, fanout);
                address += nodes;
                starts.add(address);
            }
            return new Shape(
                    geometry.capacity(), geometry.blockSize(), starts.build().toArray());
        }

        int height() {
            return starts.length - 1;
        }

        int nodes() {
            return starts[height()] - blocks;
        }

        int addresses() {
            return blocks + COPIES * nodes();
        }

        int entriesPerWrite() {
            return 1 + COPIES * height();
        }
    }

    private final Shape shape;
    private final int fanout;
    private final Levels levels;
    private final LongTable root;
    private final NodeCache<Integer> cache;

    AccessTimeMap(Shape shape, Levels levels, Tables tables) {
        this.shape = shape;
        this.levels = levels;
        fanout = shape.blockSize / Long.BYTES;
        root = tables.longs("access-times");
        cache = new NodeCache<>(shape.blockSize);
    }

    /** The block's access time, as {@link Levels#read} takes it. */
    long get(Round round, int block) {
        return timeIn(round, 0, block);
    }

    /** Notes a block that was just queued. The queue must have room for its path. */
    void set(Round round, int block, long time) {
        int child = block;
        for (int height = 0; height < shape.height(); height++, child /= fanout) {
            byte[] node = node(round, height, child / fanout).clone();
            ByteBuffer.wrap(node).putLong(child % fanout * Long.BYTES, time);
            int address = shape.starts[height] + child / fanout;
            cache.put(address, node);
            for (int copy = 0; copy < COPIES; copy++) {
                levels.write(address + copy * shape.nodes(), node);
            }
        }
        root.set(child, time);
    }

    /** The time that the nodes at a height hold for one of their children. */
    private long timeIn(Round round, int height, int child) {
        return height == shape.height()
                ? root.get(child)
                : ByteBuffer.wrap(node(round, height, child / fanout)).getLong(child % fanout * Long.BYTES);
    }

    private byte[] node(Round round, int height, int index) {
        int address = shape.starts[height] + index;
        byte[] node = cache.get(address);
        if (node != null) {
            return node;
        }
        long[] time = {timeIn(round, height + 1, index)};
        for (int copy = 0; node == null && copy < COPIES; copy++) {
            node = levels.read(round, new int[] {address + copy * shape.nodes()}, time)
                    .get(0);
        }
        if (node == null) {
            node = new byte[shape.blockSize];
            Arrays.fill(node, LOST);
        }
        cache.put(address, node);
        return node;
    }
}
