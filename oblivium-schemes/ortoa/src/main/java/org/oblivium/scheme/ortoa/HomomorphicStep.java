package org.oblivium.scheme.ortoa;

import static org.oblivium.scheme.ortoa.Ring.DEGREE;
import static org.oblivium.scheme.ortoa.Ring.MODULUS;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.Sealing;
import org.oblivium.spi.Step;

/**
 * The store's half of FHE-ORTOA: {@code old + RGSW(is_write) x (new - old)}, with no key. A request is the selector and
 * then the new ciphertexts. The product splits {@code new - old} into small digits first, so it adds a fixed amount of
 * noise however noisy the old ciphertext is. The paper multiplies ciphertexts, which multiplies their noise.
 */
public final class HomomorphicStep implements Step {
    static final int DIGIT_BITS = 9;
    static final int DIGITS = Ring.BITS / DIGIT_BITS;
    static final int SELECTOR_ROWS = 2 * DIGITS;
    static final int SELECTOR_BYTES = SELECTOR_ROWS * RingKey.CIPHERTEXT_BYTES;

    @Override
    public String name() {
        return "ortoa-fhe/1";
    }

    @Override
    public Runner open(@Nullable Sealing sealing) {
        return HomomorphicStep::select;
    }

    private static byte[] select(byte[] object, byte[] requestBytes) {
        if (object.length % RingKey.CIPHERTEXT_BYTES != 0 || requestBytes.length != SELECTOR_BYTES + object.length) {
            throw new IllegalArgumentException("a request must be a selector and as many ciphertexts as its object");
        }
        ByteBuffer request = ByteBuffer.wrap(requestBytes);
        int[][][] selector = new int[SELECTOR_ROWS][][];
        for (int row = 0; row < SELECTOR_ROWS; row++) {
            selector[row] = ciphertext(request);
        }
        ByteBuffer out = ByteBuffer.allocate(object.length);
        for (ByteBuffer in = ByteBuffer.wrap(object); in.hasRemaining(); ) {
            int[][] old = ciphertext(in);
            int[][] digits = digitsOfDifference(ciphertext(request), old);
            for (int half = 0; half < 2; half++) {
                int[] result = product(digits, selector, half);
                for (int i = 0; i < DEGREE; i++) {
                    result[i] = Ring.add(result[i], old[half][i]);
                }
                Ring.pack(result, out);
            }
        }
        return out.array();
    }

    private static int[][] ciphertext(ByteBuffer in) {
        return new int[][] {Ring.unpack(in), Ring.unpack(in)};
    }

    /** One transformed polynomial for each row of the selector. Digits are signed, which halves the noise. */
    private static int[][] digitsOfDifference(int[][] next, int[][] old) {
        int[][] digits = new int[SELECTOR_ROWS][DEGREE];
        int unused = Integer.SIZE - DIGIT_BITS;
        for (int half = 0; half < 2; half++) {
            for (int i = 0; i < DEGREE; i++) {
                int rest = Ring.add(Ring.lift(next[half][i] - old[half][i]), MODULUS / 2) - MODULUS / 2;
                for (int place = 0; place < DIGITS; place++) {
                    int digit = place == DIGITS - 1 ? rest : (rest << unused) >> unused;
                    digits[half * DIGITS + place][i] = Ring.lift(digit);
                    rest = (rest - digit) >> DIGIT_BITS;
                }
            }
        }
        for (int[] polynomial : digits) {
            Ring.transform(polynomial);
        }
        return digits;
    }

    private static int[] product(int[][] digits, int[][][] selector, int half) {
        int[] product = new int[DEGREE];
        for (int i = 0; i < DEGREE; i++) {
            long sum = 0;
            for (int row = 0; row < SELECTOR_ROWS; row++) {
                sum += (long) digits[row][i] * selector[row][half][i];
            }
            product[i] = (int) (sum % MODULUS);
        }
        return Ring.restore(product);
    }
}
