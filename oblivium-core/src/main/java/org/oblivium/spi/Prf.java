package org.oblivium.spi;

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

    /** Fills {@code outputs} with the results for consecutive big-endian numbers, several times faster than {@link #apply}. */
    void applyFrom(long firstHigh, long firstLow, byte[] outputs);
}
