package org.oblivium.scheme.waffle;

import org.oblivium.spi.IntTable;
import org.oblivium.spi.Randomness;
import org.oblivium.spi.Tables;

/** Draws every block once, in uniformly random order: a Fisher-Yates shuffle that can stop and go on after a crash. */
final class Shuffle {
    private static final int DRAWN = 0;

    private final IntTable progress;

    /** The block at each position, less the position, so that an empty table is the identity. */
    private final IntTable offsets;

    private final int blocks;

    Shuffle(Tables tables, int blocks) {
        this.blocks = blocks;
        progress = tables.ints("shuffle-progress");
        offsets = tables.ints("shuffle");
    }

    int drawn() {
        return progress.get(DRAWN);
    }

    int draw(Randomness random) {
        int first = drawn();
        int pick = first + random.nextInt(blocks - first);
        int block = pick + offsets.get(pick);
        offsets.set(pick, first + offsets.get(first) - pick);
        progress.set(DRAWN, first + 1);
        return block;
    }
}
