package org.oblivium.proxy.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;

/**
 * Finds where each value of a RESP2 or RESP3 stream ends, and steps over strings without reading them.
 *
 * <p>A value's <i>shape</i> is a hash of all but the contents of its strings: types, lengths, counts, numbers and status
 * lines. So it tells a hit from a miss, and a transaction that was applied from one that was dropped.
 */
final class RespScanner {
    /** These stand in for a shape where only the type of a reply is known. A null has neither. */
    static final long ANY_STRING = '$';

    static final long ANY_INTEGER = ':';

    private static final int MAX_ERROR_CHARS = 300;

    private final StringBuilder error = new StringBuilder();
    private long shape;
    private long valuesOwed;
    private long bytesToSkip;
    private byte type;
    private byte outerType;
    private long number;
    private boolean negative;

    /** The shape of a value that starts with this line and has no other. */
    static long shapeOf(String line) {
        RespScanner scanner = new RespScanner();
        scanner.next(ByteBuffer.wrap((line + "\r\n").getBytes(US_ASCII)));
        return scanner.shape;
    }

    /** Reads to the end of the next value and returns true, or reads all that there is and returns false. */
    boolean next(ByteBuffer in) {
        while (in.hasRemaining()) {
            if (valuesOwed == 0) {
                valuesOwed = 1;
                shape = 0;
                outerType = in.get(in.position());
                error.setLength(0);
            }
            if ((bytesToSkip > 0 ? skip(in) : take(in.get())) && --valuesOwed == 0) {
                return true;
            }
        }
        return false;
    }

    /** The shape of the value that has just ended. */
    long shape() {
        return shape;
    }

    /** Whether the value that has just ended has this shape, or the type that it stands for. */
    boolean matches(long expected) {
        return (expected == ANY_STRING || expected == ANY_INTEGER)
                ? outerType == expected && !negative
                : shape == expected;
    }

    /** The text of the errors in the value that has just ended, or the empty string. */
    String error() {
        return error.toString();
    }

    private boolean skip(ByteBuffer in) {
        int count = (int) Math.min(bytesToSkip, in.remaining());
        in.position(in.position() + count);
        bytesToSkip -= count;
        return bytesToSkip == 0;
    }

    /** Takes a byte of a line, and says whether it ends an element. */
    private boolean take(byte next) {
        shape = (shape + next) * 0x9E3779B97F4A7C15L;
        shape ^= shape >>> 32;
        if (type == 0) {
            type = next;
            number = 0;
            negative = false;
        } else if (next == '\n') {
            return endLine();
        } else if (type == '-') {
            if (next != '\r' && error.length() < MAX_ERROR_CHARS) {
                error.append((char) (next & 0xff));
            }
        } else if (next == '-') {
            negative = true;
        } else if (next != '\r') {
            number = number * 10 + next - '0';
        }
        return false;
    }

    private boolean endLine() {
        switch (negative ? 0 : type) {
            case '$', '=', '!' -> bytesToSkip = number + 2;
            case '*', '~', '>' -> valuesOwed += number;
            case '%' -> valuesOwed += 2 * number;
            case '|' -> valuesOwed += 2 * number + 1;
            default -> {}
        }
        type = 0;
        return bytesToSkip == 0;
    }
}
