package org.oblivium.spi;

/** A fact that a scheme can tell an audit, for its plots and to mark an attack's answers. No attack is shown one. */
public enum Probe {
    /** For each access, the leaf whose path was read. */
    LEAF,
    /** For each round, the blocks left in the stash. */
    STASH_BLOCKS,
    /** For each round, the distinct blocks that were asked for and were not in the cache. */
    CACHE_MISSES
}
