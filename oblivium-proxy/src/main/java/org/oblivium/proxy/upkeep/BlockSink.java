package org.oblivium.proxy.upkeep;

import org.jspecify.annotations.Nullable;

/** Where a sweep puts the blocks. */
interface BlockSink {
    /** Takes a block's contents, or null if it is lost. It is called on the command thread, so it must not throw. */
    void put(int block, byte @Nullable [] contents);

    /** Throws what has gone wrong in {@link #put}, if anything has. */
    default void check() {}
}
