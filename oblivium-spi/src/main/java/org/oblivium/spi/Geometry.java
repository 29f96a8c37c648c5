package org.oblivium.spi;

/**
 * The shape of the array that a scheme offers. Blocks are numbered from 0 and are all zero at first.
 *
 * @param capacity the number of blocks
 * @param blockSize the bytes in each block
 */
public record Geometry(int capacity, int blockSize) {
    public static final int MIN_CAPACITY = 64;
    public static final int MAX_CAPACITY = 1 << 28;
    public static final int MIN_BLOCK_SIZE = 16;
    public static final int MAX_BLOCK_SIZE = 1 << 20;

    public Geometry {
        SettingException.checkRange("capacity", capacity, MIN_CAPACITY, MAX_CAPACITY);
        SettingException.checkRange("block-size", blockSize, MIN_BLOCK_SIZE, MAX_BLOCK_SIZE);
    }
}
