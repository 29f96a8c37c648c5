package org.oblivium.spi;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** A journaled map from small numbers to bytes. It keeps the arrays that it is given, so never change them. */
public interface BytesTable {
    byte @Nullable [] get(int key);

    void put(int key, byte[] value);

    /** Removes the key if it is there. */
    void remove(int key);

    /** Moves a value, or its absence, to a table of the same {@link Tables} without journaling the bytes again. */
    void move(int key, BytesTable target, int targetKey);

    void clear();

    int size();

    /** The least key that is {@code from} or more, or -1. It takes time in proportion to the gap. */
    int nextKey(int from);

    /** Puts every value into another table, under the same key. */
    default void copyTo(BytesTable target) {
        for (int key = nextKey(0); key >= 0; key = nextKey(key + 1)) {
            target.put(key, requireNonNull(get(key)));
        }
    }
}
