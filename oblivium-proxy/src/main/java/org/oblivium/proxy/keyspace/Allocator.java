package org.oblivium.proxy.keyspace;

/** Which blocks are free. */
interface Allocator {
    int usedCount();

    int freeCount();

    boolean isFree(int block);

    /** A free block, of which there must be one. */
    int nextFree();

    void take(int block);

    void free(int block);
}
