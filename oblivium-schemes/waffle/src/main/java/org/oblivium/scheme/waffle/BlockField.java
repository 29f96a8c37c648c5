package org.oblivium.scheme.waffle;

import org.oblivium.spi.IntTable;
import org.oblivium.spi.Tables;

/** The ints that each block has. They lie side by side, since a round's time goes mostly on misses in the processor's cache. */
enum BlockField {
    OLDER(0),
    NEWER(1),
    PLACE(2);

    private static final int FIELDS = 3;

    private final int offset;

    BlockField(int offset) {
        this.offset = offset;
    }

    /** This field of every block, by block number. */
    IntTable in(Tables tables) {
        IntTable all = tables.ints("blocks");
        return new IntTable() {
            @Override
            public int get(int block) {
                return all.get(FIELDS * block + offset);
            }

            @Override
            public void set(int block, int value) {
                all.set(FIELDS * block + offset, value);
            }
        };
    }
}
