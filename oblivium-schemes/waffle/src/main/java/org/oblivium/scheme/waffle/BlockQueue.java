package org.oblivium.scheme.waffle;

import org.oblivium.spi.IntTable;
import org.oblivium.spi.Tables;

/**
 * A doubly linked queue of blocks over journaled int tables, with every operation in constant time. Queues that never
 * hold the same block can share their link tables. Links are stored plus one, so that zero means none.
 */
final class BlockQueue {
    private static final int OLDEST = 0;
    private static final int NEWEST = 1;
    private static final int NONE = -1;

    private final IntTable older;
    private final IntTable newer;
    private final IntTable ends;

    BlockQueue(Tables tables, String name) {
        older = BlockField.OLDER.in(tables);
        newer = BlockField.NEWER.in(tables);
        ends = tables.ints(name);
    }

    void add(int block) {
        link(ends.get(NEWEST) - 1, block);
        link(block, NONE);
    }

    int removeOldest() {
        int block = ends.get(OLDEST) - 1;
        remove(block);
        return block;
    }

    void remove(int block) {
        link(older.get(block) - 1, newer.get(block) - 1);
    }

    private void link(int first, int second) {
        if (first == NONE) {
            ends.set(OLDEST, second + 1);
        } else {
            newer.set(first, second + 1);
        }
        if (second == NONE) {
            ends.set(NEWEST, first + 1);
        } else {
            older.set(second, first + 1);
        }
    }
}
