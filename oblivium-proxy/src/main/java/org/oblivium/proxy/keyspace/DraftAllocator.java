package org.oblivium.proxy.keyspace;

import java.util.HashMap;
import java.util.Map;

/**
 * The free blocks as a {@link Draft} sees them: those of the real keyspace, with the draft's own changes on top.
 *
 * <p>A draft never evicts. When the real free blocks run out, it makes up numbers beyond the capacity, so that commands
 * on a full cache can still be planned.
 */
final class DraftAllocator implements Allocator {
    private final Allocator real;
    private final Map<Integer, Boolean> changedToFree = new HashMap<>();
    private int offered;
    private int nextMadeUp;

    DraftAllocator(Allocator real, int capacity) {
        this.real = real;
        nextMadeUp = capacity;
    }

    @Override
    public int usedCount() {
        return real.usedCount();
    }

    @Override
    public int freeCount() {
        return Integer.MAX_VALUE - nextMadeUp;
    }

    @Override
    public boolean isFree(int block) {
        return changedToFree.getOrDefault(block, real.isFree(block));
    }

    @Override
    public int nextFree() {
        while (offered < real.freeCount()) {
            offered++;
            int block = real.nextFree();
            if (isFree(block)) {
                return block;
            }
        }
        return nextMadeUp++;
    }

    @Override
    public void take(int block) {
        changedToFree.put(block, false);
    }

    @Override
    public void free(int block) {
        changedToFree.put(block, true);
    }
}
