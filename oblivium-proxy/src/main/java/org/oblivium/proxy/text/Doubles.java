package org.oblivium.proxy.text;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Doubles as C reads and prints them. */
public final class Doubles {
    private static final int LONGEST = 5000;
    private static final Pattern INFINITY = Pattern.compile("(?i)[+-]?inf(inity)?");
    private static final Pattern DECIMAL = Pattern.compile("(?i)[+-]?(?=\\.?\\d)\\d*+\\.?+\\d*+(e[+-]?\\d+)?");
    private static final Pattern HEX =
            Pattern.compile("(?i)[+-]?0x(?=\\.?\\p{XDigit})\\p{XDigit}*+\\.?+\\p{XDigit}*+(p[+-]?\\d+)?");

    private Doubles() {}

    /** The number as Redis takes an argument, or NaN if it is none, or too large or small for a double. */
    public static double parse(byte[] bytes) {
        String text = bytes.length > LONGEST ? "" : Text.of(bytes);
        double value = number(text);
        boolean overflow = Double.isInfinite(value) && !INFINITY.matcher(text).matches();
        boolean underflow = value == 0 && text.matches("[+-]?[0.]*[1-9].*");
        return overflow || underflow ? Double.NaN : value;
    }

    /** The number as {@code strtod} reads all of a text: spaces may lead, and nothing at all is 0. NaN if it is none. */
    public static double parseLeniently(String text) {
        return text.isEmpty() ? 0 : text.length() > LONGEST ? Double.NaN : number(text.stripLeading());
    }

    /** With the 17 digits that Redis 7.0 gives a score. */
    public static String format(double value) {
        return format(value, 17);
    }

    /** As {@code %.*g} prints it. */
    public static String format(double value, int digits) {
        if (!Double.isFinite(value)) {
            return Double.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
        }
        if (value == Math.rint(value) && Math.abs(value) < Math.pow(10, Math.min(digits, 15))) {
            return (value == 0 && 1 / value < 0 ? "-" : "") + (long) value;
        }
        BigDecimal rounded = new BigDecimal(value)
                .round(new MathContext(digits, RoundingMode.HALF_EVEN))
                .stripTrailingZeros();
        int exponent = rounded.precision() - rounded.scale() - 1;
        if (exponent >= -4 && exponent < digits) {
            return rounded.toPlainString();
        }
        return rounded.scaleByPowerOfTen(-exponent).toPlainString() + String.format(Locale.ROOT, "e%+03d", exponent);
    }

    /** As {@code %.*f} prints a finite number. */
    public static BigDecimal fixed(double value, int decimals) {
        return new BigDecimal(value).setScale(decimals, RoundingMode.HALF_EVEN);
    }

    private static double number(String text) {
        if (DECIMAL.matcher(text).matches()) {
            return Double.parseDouble(text);
        }
        if (INFINITY.matcher(text).matches()) {
            return text.startsWith("-") ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
        }
        Matcher hex = HEX.matcher(text);
        return hex.matches() ? Double.parseDouble(hex.group(1) == null ? text + "p0" : text) : Double.NaN;
    }
}
