package org.oblivium.scheme.sqoram;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * A block as a slot holds it: its address plus one, its access time, and its contents. All zeros is a fake block.
 *
 * <p>A read knows which access time it must find. So a merge can simply drop a damaged slot: an older copy that takes
 * its place is never mistaken for the block.
 */
record Entry(byte[] payload) {
    static final int HEAD_BYTES = Integer.BYTES + Long.BYTES;

    /** The address of fake blocks, which sorts last. */
    static final int FAKE = Integer.MAX_VALUE;

    static Entry of(int address, long time, byte[] contents) {
        return new Entry(ByteBuffer.allocate(HEAD_BYTES + contents.length)
                .putInt(address + 1)
                .putLong(time)
                .put(contents)
                .array());
    }

    /** Reads an address in its stored form, which nodes of buffer maps share. */
    static int addressAt(byte[] bytes, int offset) {
        return (ByteBuffer.wrap(bytes).getInt(offset) - 1) & FAKE;
    }

    int address() {
        return addressAt(payload, 0);
    }

    /** The flush that took the block out of the write queue, counting from 1. */
    long time() {
        return ByteBuffer.wrap(payload).getLong(Integer.BYTES);
    }

    byte[] contents() {
        return Arrays.copyOfRange(payload, HEAD_BYTES, payload.length);
    }
}
