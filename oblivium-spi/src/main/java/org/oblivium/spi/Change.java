package org.oblivium.spi;

/** The new contents of a whole block. */
public record Change(int block, byte[] contents) {}
