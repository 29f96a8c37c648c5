package org.oblivium.proxy.keyspace;

/**
 * The bounds on what the keyspace holds.
 *
 * @param commandBytes the most bytes of blocks that one command may read or write
 * @param directoryBytes the most proxy memory that key names and their records may take
 */
public record KeyspaceLimits(int keyBytes, int valueBytes, long commandBytes, long directoryBytes) {}
