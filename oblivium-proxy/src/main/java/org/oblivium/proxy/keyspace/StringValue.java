package org.oblivium.proxy.keyspace;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * A string, cut into blocks. Bytes past its end are zero, so growing it needs no clearing. Reading part of it, or
 * writing part, touches only the blocks of that part; writing whole blocks needs none of them in memory.
 */
public final class StringValue {
    private static final byte[] EMPTY = {};

    private final Key key;
    private final BlockOverlay overlay;
    private final Keyspace keyspace;
    private final int blockSize;

    StringValue(Key key) {
        this.key = key;
        overlay = key.transaction.blocks;
        keyspace = key.transaction.keyspace;
        blockSize = keyspace.zeros.length;
    }

    public int length() {
        Entry entry = key.entry();
        return entry == null ? 0 : (int) entry.length();
    }

    /** Asks for part of the string without faulting yet, so that several parts can arrive in one round. */
    public void prefetch(int from, int to) {
        for (int block : blocksOf(from, to)) {
            overlay.need(key, block);
        }
    }

    public byte[] read() {
        return read(0, length());
    }

    /** The bytes from {@code from} up to, but not including, {@code to}. They must not be changed. */
    public byte[] read(int from, int to) {
        // Most callers make one more copy.
        key.transaction.allowance.use(2L * Math.max(0, to - from));
        return join(overlay.read(key, blocksOf(from, to)), from, to, blockSize);
    }

    /**
     * The same bytes as {@link #read(int, int)}, without waiting for them. It is for a command that changes nothing
     * and runs alone. The supplier may be called once the reply is released, and may then throw a {@link Refusal}.
     */
    public Supplier<byte[]> promise(int from, int to) {
        Supplier<byte[][]> blocks = overlay.promise(key, blocksOf(from, to));
        int size = blockSize;
        return () -> join(blocks.get(), from, to, size);
    }

    /** Writes over part of the string, creating it or padding it with zeros as needed. */
    public void write(long offset, byte[] bytes) {
        checkLength(offset > Integer.MAX_VALUE ? offset : offset + bytes.length);
        int from = (int) offset;
        int to = from + bytes.length;
        int length = length();
        Entry entry = key.entry();
        Extents old = entry == null ? Extents.NONE : entry.blocks();
        int oldCount = old.size();
        int first = Math.min(from / blockSize, oldCount);
        int end = blockCount(to);

        // Only the blocks at the two ends can keep some of their bytes.
        int[] edges = IntStream.of(from / blockSize, end - 1)
                .distinct()
                .filter(index -> index < oldCount && keepsBytes(index, from, to, length))
                .toArray();
        byte[][] kept = overlay.read(
                key,
                Arrays.stream(edges)
                        .map(index -> old.slice(index, index + 1)[0])
                        .toArray());

        Extents blocks = grown(old, end);
        int[] targets = blocks.slice(first, Math.max(first, end));
        for (int index = first; index < end; index++) {
            int edge = Arrays.binarySearch(edges, index);
            overlay.write(
                    key, targets[index - first], patch(edge < 0 ? keyspace.zeros : kept[edge], index, from, bytes));
        }
        key.store(new Entry(key.name(), ValueType.STRING, key.expiresAt(), Math.max(length, to), blocks));
    }

    /** An overwrite stays in the blocks that the string had, since a scheme that shows locations would show a move. */
    void replace(byte[] value, long expiresAt) {
        checkLength(value.length);
        Entry entry = key.entry();
        Extents blocks = Extents.NONE;
        int count = blockCount(value.length);
        if (entry != null && entry.type() == ValueType.STRING) {
            blocks = entry.blocks();
        } else if (entry != null) {
            key.transaction.release(entry);
            key.signal();
        }
        if (blocks.size() > count) {
            overlay.free(blocks.slice(count, blocks.size()));
            blocks = Extents.NONE.plus(blocks.slice(0, count));
        }
        blocks = grown(blocks, count);
        int[] targets = blocks.all();
        for (int index = 0; index < count; index++) {
            overlay.write(key, targets[index], patch(keyspace.zeros, index, 0, value));
        }
        key.store(new Entry(key.name(), ValueType.STRING, expiresAt, value.length, blocks));
    }

    private boolean keepsBytes(int index, int from, int to, int length) {
        long start = (long) index * blockSize;
        return length > start && (from > start || to < Math.min(length, start + blockSize));
    }

    private Extents grown(Extents blocks, int count) {
        int size = blocks.size();
        return size >= count
                ? blocks
                : blocks.plus(overlay.allocate(key, count - size, size == 0 ? keyspace.reservedBlock(key.name()) : -1));
    }

    /** Block number {@code index} of the string, once {@code bytes} have been written at {@code offset}. */
    private byte[] patch(byte[] block, int index, int offset, byte[] bytes) {
        int start = index * blockSize;
        int from = Math.max(start, offset);
        int to = Math.min(start + blockSize, offset + bytes.length);
        if (from >= to) {
            return block;
        }
        if (to - from == blockSize && bytes.length == blockSize) {
            return bytes;
        }
        byte[] patched = block.clone();
        System.arraycopy(bytes, from - offset, patched, from - start, to - from);
        return patched;
    }

    private int[] blocksOf(int from, int to) {
        return from >= to ? new int[0] : requireNonNull(key.entry()).blocks().slice(from / blockSize, blockCount(to));
    }

    static byte[] join(byte[][] blocks, int from, int to, int blockSize) {
        if (from >= to) {
            return EMPTY;
        }
        if (blocks.length == 1 && to - from == blockSize) {
            return blocks[0];
        }
        byte[] bytes = new byte[to - from];
        int skip = from % blockSize;
        int done = 0;
        for (byte[] block : blocks) {
            int count = Math.min(blockSize - skip, bytes.length - done);
            System.arraycopy(block, skip, bytes, done, count);
            done += count;
            skip = 0;
        }
        return bytes;
    }

    private int blockCount(int length) {
        return Math.max(1, (length + blockSize - 1) / blockSize);
    }

    private void checkLength(long length) {
        if (length > keyspace.limits.valueBytes()) {
            throw new Refusal("ERR string exceeds maximum allowed size (proto-max-bulk-len)");
        }
    }
}
