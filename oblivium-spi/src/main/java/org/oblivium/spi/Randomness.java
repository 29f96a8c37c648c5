package org.oblivium.spi;

/** A cryptographic generator. Its methods give the same values for a seed on every JDK. */
public interface Randomness {
    long nextLong();

    void fill(byte[] bytes);

    /** A uniform value from 0 up to, but not including, {@code bound}. */
    default int nextInt(int bound) {
        if (bound <= 0) {
            throw new IllegalArgumentException("bound must be positive");
        }
        long unbiased = Long.MAX_VALUE - Long.MAX_VALUE % bound;
        long value;
        do {
            value = nextLong() >>> 1;
        } while (value >= unbiased);
        return (int) (value % bound);
    }

    /** A uniform value from 0 up to, but not including, 1. */
    default double nextDouble() {
        return (nextLong() >>> 11) * 0x1.0p-53;
    }
}
