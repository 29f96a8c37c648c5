package org.oblivium.proxy.family.internal.common;

import org.oblivium.proxy.command.Errors;
import org.oblivium.proxy.text.LongDouble;

/** Increments, with Redis's refusals of a sum that does not fit. */
public final class Sums {
    private Sums() {}

    public static long add(long value, long amount) {
        try {
            return Math.addExact(value, amount);
        } catch (ArithmeticException overflow) {
            throw Errors.err("increment or decrement would overflow");
        }
    }

    public static byte[] add(LongDouble value, LongDouble amount) {
        byte[] sum = value.plus(amount);
        if (sum == null) {
            throw Errors.err("increment would produce NaN or Infinity");
        }
        return sum;
    }
}
