package org.oblivium.proxy.family.internal.collection;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The ranks from {@code from} up to, but not including, {@code to}. */
public record Span(int from, int to) {
    public static final Span EMPTY = new Span(0, 0);

    public Span {
        to = Math.max(from, to);
    }

    /** Redis's inclusive indexes, in which negative ones count from the end. */
    public static Span ofIndexes(long start, long stop, int size) {
        long first = start < 0 ? Math.max(0, size + start) : start;
        long last = Math.min(stop < 0 ? size + stop : stop, size - 1L);
        return first > last ? EMPTY : new Span((int) first, (int) last + 1);
    }

    /** Up to {@code count} ranks at one end. */
    public static Span atEnd(boolean head, long count, int size) {
        return new Span(0, size).limit(0, count, !head);
    }

    public int size() {
        return to - from;
    }

    /** The same places, counted from the other end of {@code size} ranks. */
    public Span mirrored(int size) {
        return new Span(size - to, size - from);
    }

    /** What {@code LIMIT} leaves, going up or down. A negative count is all, and a negative offset is nothing. */
    public Span limit(long offset, long count, boolean downwards) {
        if (offset < 0 || offset >= size()) {
            return EMPTY;
        }
        int taken = (int) (count < 0 ? size() - offset : Math.min(count, size() - offset));
        int start = downwards ? to - (int) offset - taken : from + (int) offset;
        return new Span(start, start + taken);
    }

    public static <T> List<T> inOrder(List<T> items, boolean downwards) {
        List<T> ordered = new ArrayList<>(items);
        if (downwards) {
            Collections.reverse(ordered);
        }
        return ordered;
    }
}
