package org.oblivium.scheme.ortoa;

import static org.oblivium.scheme.ortoa.Ring.DEGREE;
import static org.oblivium.scheme.ortoa.Ring.MODULUS;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.oblivium.spi.Prf;
import org.oblivium.spi.Randomness;

/**
 * A secret key for ring learning with errors (RLWE). A ciphertext is a uniform mask, then a body: the mask times the
 * secret, plus small noise, plus two bits of the message at the top of each coefficient.
 */
final class RingKey {
    static final int MESSAGE_BYTES = DEGREE / 4;
    static final int CIPHERTEXT_BYTES = 2 * Ring.PACKED_BYTES;

    private static final int SCALE = MODULUS / 4;

    /** Noise is the difference of two counts of 21 coin flips, whose deviation is 3.24. */
    private static final int FLIPS = 21;

    private static final int FLIP_MASK = (1 << FLIPS) - 1;

    /** Transformed. */
    private final int[] secret = new int[DEGREE];

    RingKey(Prf prf) {
        ByteBuffer inputs = ByteBuffer.allocate(DEGREE * Prf.BYTES);
        for (int i = 0; i < DEGREE; i++) {
            inputs.putInt(i * Prf.BYTES, i);
        }
        ByteBuffer bits = ByteBuffer.wrap(prf.apply(inputs.array()));
        Arrays.setAll(secret, i -> Ring.lift(Math.floorMod(bits.getLong(i * Prf.BYTES), 3) - 1));
        Ring.transform(secret);
    }

    /** Encrypts the next {@link #MESSAGE_BYTES} of {@code message}. */
    void encrypt(ByteBuffer message, Randomness random, ByteBuffer out) {
        int[] mask = uniform(random);
        int[] body = Ring.restore(timesSecret(mask));
        int[] noise = noise(random);
        int bits = 0;
        for (int i = 0; i < DEGREE; i++) {
            bits = i % 4 == 0 ? message.get() : bits >> 2;
            body[i] = Ring.add(Ring.add(body[i], noise[i]), (bits & 3) * SCALE);
        }
        Ring.pack(Ring.restore(mask), out);
        Ring.pack(body, out);
    }

    void decrypt(ByteBuffer in, ByteBuffer message) {
        int[] masking = Ring.restore(timesSecret(Ring.transform(Ring.unpack(in))));
        int[] body = Ring.unpack(in);
        int bits = 0;
        for (int i = 0; i < DEGREE; i++) {
            int rounded = (Ring.lift(body[i] - masking[i]) + SCALE / 2) / SCALE;
            bits = (bits >> 2) | ((rounded & 3) << 6);
            if (i % 4 == 3) {
                message.put((byte) bits);
            }
        }
    }

    /**
     * Encrypts one bit in RGSW form, transformed: for the mask and then the body, and for each digit, a ciphertext of
     * zero with the bit times that digit's weight added to that half.
     */
    void encryptSelector(int bit, Randomness random, ByteBuffer out) {
        for (int row = 0; row < HomomorphicStep.SELECTOR_ROWS; row++) {
            int[] mask = uniform(random);
            int[] body = timesSecret(mask);
            int[] noise = Ring.transform(noise(random));
            int[] half = row < HomomorphicStep.DIGITS ? mask : body;
            int weight = bit << (HomomorphicStep.DIGIT_BITS * (row % HomomorphicStep.DIGITS));
            for (int i = 0; i < DEGREE; i++) {
                body[i] = Ring.add(body[i], noise[i]);
                half[i] = Ring.add(half[i], weight);
            }
            Ring.pack(mask, out);
            Ring.pack(body, out);
        }
    }

    private int[] timesSecret(int[] transformed) {
        int[] product = new int[DEGREE];
        for (int i = 0; i < DEGREE; i++) {
            product[i] = Ring.multiply(transformed[i], secret[i]);
        }
        return product;
    }

    private static int[] uniform(Randomness random) {
        ByteBuffer bits = draw(random, Integer.BYTES);
        int[] values = new int[DEGREE];
        for (int i = 0; i < DEGREE; i++) {
            int value = bits.getInt() >>> (Integer.SIZE - Ring.BITS);
            values[i] = value < MODULUS ? value : random.nextInt(MODULUS);
        }
        return values;
    }

    private static int[] noise(Randomness random) {
        ByteBuffer bits = draw(random, Long.BYTES);
        int[] values = new int[DEGREE];
        for (int i = 0; i < DEGREE; i++) {
            long flips = bits.getLong();
            values[i] = Ring.lift(Long.bitCount(flips & FLIP_MASK) - Long.bitCount((flips >>> FLIPS) & FLIP_MASK));
        }
        return values;
    }

    private static ByteBuffer draw(Randomness random, int bytesEach) {
        byte[] bytes = new byte[DEGREE * bytesEach];
        random.fill(bytes);
        return ByteBuffer.wrap(bytes);
    }
}
