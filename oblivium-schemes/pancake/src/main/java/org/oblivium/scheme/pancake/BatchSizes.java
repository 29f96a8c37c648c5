package org.oblivium.scheme.pancake;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;

/**
 * How many objects a round reads. The paper sends B for each request, which would leave a lone client waiting for ever
 * if its coins all came up tails. So a round of r accesses is also large enough that fewer than r heads has probability
 * at most 2^-30.
 */
final class BatchSizes {
    private static final int MAX_ACCESSES = 1024;
    private static final int RISK_BITS = 30;

    private final List<Integer> sizes = new ArrayList<>();

    /** {@code perAccess} is the paper's B. */
    BatchSizes(int perAccess, int maxObjects) {
        // Of the ways in which the coins can fall, these many have fewer than r heads, and these many r - 1.
        BigInteger tooFew = BigInteger.ONE;
        BigInteger oneShort = BigInteger.ONE;
        int coins = 0;
        for (int accesses = 1; accesses <= MAX_ACCESSES; accesses++) {
            while (tooFew.shiftLeft(RISK_BITS).compareTo(BigInteger.ONE.shiftLeft(coins)) > 0) {
                coins++;
                tooFew = tooFew.shiftLeft(1).subtract(oneShort);
                oneShort = scale(oneShort, coins, coins - accesses + 1);
            }
            int size = Math.max(coins, perAccess * accesses);
            if (size > maxObjects) {
                break;
            }
            sizes.add(size);
            oneShort = scale(oneShort, coins - accesses + 1, accesses);
            tooFew = tooFew.add(oneShort);
        }
    }

    int maxAccesses() {
        return sizes.size();
    }

    int objects(int accesses) {
        return sizes.get(accesses - 1);
    }

    private static BigInteger scale(BigInteger value, int numerator, int denominator) {
        return value.multiply(BigInteger.valueOf(numerator)).divide(BigInteger.valueOf(denominator));
    }
}
