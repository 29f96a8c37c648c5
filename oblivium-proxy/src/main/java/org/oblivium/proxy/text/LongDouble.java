package org.oblivium.proxy.text;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The x86 {@code long double}, with its 64-bit significand, as far as {@code INCRBYFLOAT} needs it. A Java double would
 * give other digits than Redis for sums as plain as 10.5 + 0.1.
 *
 * @param value the exact value, or null for an infinity
 */
public record LongDouble(@Nullable BigDecimal value) {
    /** The longest text that Redis reads as a number. */
    public static final int MAX_CHARS = 5119;

    public static final LongDouble ZERO = new LongDouble(BigDecimal.ZERO);

    private static final int SIGNIFICAND_BITS = 64;
    private static final int MAX_EXPONENT = 16384;
    private static final int MIN_UNIT = -16445;
    private static final int FAR_OUT_OF_RANGE = 40_000;
    private static final Pattern INFINITY = Pattern.compile("(?i)[+-]?inf(inity)?");
    private static final Pattern DECIMAL =
            Pattern.compile("(?i)([+-]?)(?=\\.?\\d)(\\d*+)\\.?+(\\d*+)(?:e([+-]?\\d+))?");
    private static final Pattern HEX =
            Pattern.compile("(?i)([+-]?)0x(?=\\.?\\p{XDigit})(\\p{XDigit}*+)\\.?+(\\p{XDigit}*+)(?:p([+-]?\\d+))?");

    /** The number, or null if the text is none, or overflows, or underflows to zero. */
    public static @Nullable LongDouble parse(byte[] bytes) {
        if (bytes.length > MAX_CHARS) {
            return null;
        }
        String text = Text.of(bytes);
        if (INFINITY.matcher(text).matches()) {
            return new LongDouble(null);
        }
        boolean hex = HEX.matcher(text).matches();
        Matcher parts = (hex ? HEX : DECIMAL).matcher(text);
        if (!parts.matches()) {
            return null;
        }
        BigInteger digits = new BigInteger(parts.group(1) + parts.group(2) + parts.group(3), hex ? 16 : 10);
        BigInteger exponent = new BigInteger(Objects.requireNonNullElse(parts.group(4), "0"));
        if (digits.signum() == 0) {
            return ZERO;
        }
        if (exponent.abs().compareTo(BigInteger.valueOf(FAR_OUT_OF_RANGE)) > 0) {
            return null;
        }
        int fraction = parts.group(3).length();
        BigDecimal rounded = round(
                hex
                        ? new BigDecimal(digits).multiply(powerOfTwo(exponent.intValue() - 4 * fraction))
                        : new BigDecimal(digits, fraction - exponent.intValue()));
        return rounded == null || rounded.signum() == 0 ? null : new LongDouble(rounded);
    }

    /** The sum as Redis writes it, with up to 17 decimals, or null if it is not finite. */
    public byte @Nullable [] plus(LongDouble other) {
        BigDecimal sum = value == null || other.value == null ? null : round(value.add(other.value));
        return sum == null
                ? null
                : Text.bytes(sum.setScale(17, RoundingMode.HALF_EVEN)
                        .stripTrailingZeros()
                        .toPlainString());
    }

    private static @Nullable BigDecimal round(BigDecimal exact) {
        if (exact.signum() == 0) {
            return exact;
        }
        // A low guess at the unit in the last place, from the count of decimal digits, is then raised to fit.
        int magnitude = (int) Math.floor((exact.precision() - exact.scale() - 1) * Math.log(10) / Math.log(2));
        int unit = magnitude - SIGNIFICAND_BITS - 1;
        unit += exact.abs().multiply(powerOfTwo(-unit)).toBigInteger().bitLength() - SIGNIFICAND_BITS;
        unit = Math.max(unit, MIN_UNIT);
        BigDecimal significand = exact.multiply(powerOfTwo(-unit)).setScale(0, RoundingMode.HALF_EVEN);
        return significand.toBigInteger().abs().bitLength() + unit > MAX_EXPONENT
                ? null
                : significand.multiply(powerOfTwo(unit));
    }

    private static BigDecimal powerOfTwo(int exponent) {
        return exponent >= 0
                ? new BigDecimal(BigInteger.ONE.shiftLeft(exponent))
                : new BigDecimal(BigInteger.valueOf(5).pow(-exponent), -exponent);
    }
}
