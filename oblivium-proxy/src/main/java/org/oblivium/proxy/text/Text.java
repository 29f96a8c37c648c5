package org.oblivium.proxy.text;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.OptionalLong;

/** Bytes as Java strings, one character for each byte, so that any bytes pass through unchanged. */
public final class Text {
    private Text() {}

    public static String of(byte[] bytes) {
        return new String(bytes, ISO_8859_1);
    }

    public static byte[] bytes(String text) {
        return text.getBytes(ISO_8859_1);
    }

    public static byte[] bytes(long number) {
        return bytes(Long.toString(number));
    }

    /** The word with its ASCII letters in lower case. */
    public static String lower(byte[] bytes) {
        byte[] lower = bytes.clone();
        for (int i = 0; i < lower.length; i++) {
            lower[i] += (byte) (lower[i] >= 'A' && lower[i] <= 'Z' ? 'a' - 'A' : 0);
        }
        return of(lower);
    }

    /** What C's {@code %.*s} prints: at most {@code max} bytes, up to the first zero. */
    public static String quoted(byte[] bytes, int max) {
        int length = 0;
        while (length < Math.min(max, bytes.length) && bytes[length] != 0) {
            length++;
        }
        return new String(bytes, 0, length, ISO_8859_1);
    }

    /** A 64-bit integer in its one plain spelling: no sign but minus, no spaces, no leading zeros. */
    public static OptionalLong integer(byte[] bytes) {
        int first = bytes.length > 0 && bytes[0] == '-' ? 1 : 0;
        if (first == bytes.length || bytes.length > 20 || (bytes[first] == '0' && bytes.length > 1)) {
            return OptionalLong.empty();
        }
        long negated = 0;
        for (int i = first; i < bytes.length; i++) {
            int digit = bytes[i] - '0';
            if (digit < 0 || digit > 9 || negated < (Long.MIN_VALUE + digit) / 10) {
                return OptionalLong.empty();
            }
            negated = negated * 10 - digit;
        }
        if (first == 0 && negated == Long.MIN_VALUE) {
            return OptionalLong.empty();
        }
        return OptionalLong.of(first == 0 ? -negated : negated);
    }
}
