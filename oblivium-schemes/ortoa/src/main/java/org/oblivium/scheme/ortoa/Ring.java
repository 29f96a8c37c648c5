package org.oblivium.scheme.ortoa;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Polynomials modulo X^1024 + 1 and a 27-bit prime, as arrays of coefficients from 0 up to the prime. With a ternary
 * secret and noise of deviation 3.2, that is the 128-bit row of the Homomorphic Encryption Standard's table.
 */
final class Ring {
    static final int DEGREE = 1024;
    static final int BITS = 27;

    /** 2^27 - 2047. It is 1 modulo 2048, which the transform needs, and so near 2^27 that packed bits look uniform. */
    static final int MODULUS = 134_215_681;

    static final int PACKED_BYTES = DEGREE * BITS / Byte.SIZE;

    private static final int ROOT = primitiveRoot();
    private static final int[] FORWARD = twiddles(ROOT);
    private static final int[] INVERSE = twiddles(power(ROOT, MODULUS - 2));
    private static final int INVERSE_DEGREE = power(DEGREE, MODULUS - 2);

    private Ring() {}

    /** Brings a value that is less than one modulus below zero into range. */
    static int lift(int value) {
        return value + ((value >> 31) & MODULUS);
    }

    static int add(int a, int b) {
        return lift(a + b - MODULUS);
    }

    static int multiply(int a, int b) {
        return (int) ((long) a * b % MODULUS);
    }

    /** The number-theoretic transform, in place. Transformed polynomials multiply coefficient by coefficient. */
    static int[] transform(int[] values) {
        for (int groups = 1, half = DEGREE / 2; half > 0; groups *= 2, half /= 2) {
            for (int group = 0; group < groups; group++) {
                int twiddle = FORWARD[groups + group];
                for (int i = 2 * group * half, end = i + half; i < end; i++) {
                    int product = multiply(values[i + half], twiddle);
                    values[i + half] = lift(values[i] - product);
                    values[i] = add(values[i], product);
                }
            }
        }
        return values;
    }

    /** Undoes {@link #transform}, in place. */
    static int[] restore(int[] values) {
        for (int groups = DEGREE / 2, half = 1; groups > 0; groups /= 2, half *= 2) {
            for (int group = 0; group < groups; group++) {
                int twiddle = INVERSE[groups + group];
                for (int i = 2 * group * half, end = i + half; i < end; i++) {
                    int difference = lift(values[i] - values[i + half]);
                    values[i] = add(values[i], values[i + half]);
                    values[i + half] = multiply(difference, twiddle);
                }
            }
        }
        for (int i = 0; i < DEGREE; i++) {
            values[i] = multiply(values[i], INVERSE_DEGREE);
        }
        return values;
    }

    static void pack(int[] values, ByteBuffer out) {
        long pending = 0;
        int bits = 0;
        for (int value : values) {
            pending = (pending << BITS) | value;
            bits += BITS;
            if (bits >= Integer.SIZE) {
                bits -= Integer.SIZE;
                out.putInt((int) (pending >>> bits));
            }
        }
    }

    /** Any bytes give a polynomial. */
    static int[] unpack(ByteBuffer in) {
        int[] values = new int[DEGREE];
        long pending = 0;
        int bits = 0;
        for (int i = 0; i < DEGREE; i++) {
            if (bits < BITS) {
                pending = (pending << Integer.SIZE) | Integer.toUnsignedLong(in.getInt());
                bits += Integer.SIZE;
            }
            bits -= BITS;
            values[i] = add((int) (pending >>> bits) & ((1 << BITS) - 1), 0);
        }
        return values;
    }

    /** A root of X^1024 + 1. */
    private static int primitiveRoot() {
        for (int base = 2; ; base++) {
            int root = power(base, (MODULUS - 1) / (2 * DEGREE));
            if (power(root, DEGREE) == MODULUS - 1) {
                return root;
            }
        }
    }

    /** The powers of a root, in bit-reversed order. */
    private static int[] twiddles(int root) {
        int[] powers = new int[DEGREE];
        Arrays.setAll(powers, i -> power(root, Integer.reverse(i) >>> (Integer.numberOfLeadingZeros(DEGREE) + 1)));
        return powers;
    }

    private static int power(int base, int exponent) {
        return BigInteger.valueOf(base)
                .modPow(BigInteger.valueOf(exponent), BigInteger.valueOf(MODULUS))
                .intValue();
    }
}
