package org.oblivium.round;

import org.jspecify.annotations.Nullable;

/** A block at one point in the order of commands. */
public final class Contents {
    private byte @Nullable [] bytes;

    Contents(byte @Nullable [] bytes) {
        this.bytes = bytes;
    }

    /** The bytes, which must not be changed, or null if the store lost or forged the block. */
    public byte @Nullable [] bytes() {
        return bytes;
    }

    void fill(byte @Nullable [] fetched) {
        bytes = fetched;
    }
}
