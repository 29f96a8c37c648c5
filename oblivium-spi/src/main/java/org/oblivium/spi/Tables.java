package org.oblivium.spi;

/**
 * Named tables whose changes are committed together and survive any crash. A table is created at its first use. It
 * takes any index that is not negative, and costs memory for the ranges that were set, so keep indexes dense.
 */
public interface Tables {
    IntTable ints(String name);

    LongTable longs(String name);

    BytesTable bytes(String name);
}
