package org.oblivium.spi;

/** A journaled array of ints, all zero at first. */
public interface IntTable {
    int get(int index);

    void set(int index, int value);
}
