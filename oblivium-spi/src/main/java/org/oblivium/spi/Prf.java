package org.oblivium.spi;

import java.nio.ByteBuffer;

/** A keyed pseudorandom permutation of 16-byte strings. It is far faster on many at once. */
public interface Prf {
    int BYTES = 16;

    /** Maps each 16 bytes of {@code inputs}, and returns the results in the same order. */
    default byte[] apply(byte[] inputs) {
        byte[] outputs = new byte[inputs.length];
        apply(inputs, outputs);
        return outputs;
    }

    /** The same, into another array of that length. */
    void apply(byte[] inputs, byte[] outputs);

    /**
     * Fills {@code outputs} with the results for consecutive big-endian numbers, which can be done several times faster.
     * The low half must not overflow.
     */
    default void applyFrom(long firstHigh, long firstLow, byte[] outputs) {
        ByteBuffer inputs = ByteBuffer.allocate(outputs.length);
        for (long low = firstLow; inputs.hasRemaining(); low++) {
            inputs.putLong(firstHigh).putLong(low);
        }
        apply(inputs.array(), outputs);
    }
}
