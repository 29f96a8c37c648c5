package org.oblivium.spi;

/** A journaled array of longs, all zero at first. */
public interface LongTable {
    long get(int index);

    void set(int index, long value);
}
