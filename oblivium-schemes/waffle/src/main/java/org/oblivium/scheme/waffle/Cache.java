package org.oblivium.scheme.waffle;

import org.oblivium.spi.IntTable;
import org.oblivium.spi.Randomness;
import org.oblivium.spi.Tables;

/**
 * Which blocks are at the proxy. The cache is always full, and evicts a uniformly random entry of its older half.
 *
 * <p>The younger half is a queue in order of use. The older half needs no order, so it is a row of seats: a block that
 * leaves a seat, because it is used or evicted, is replaced there by the oldest of the younger half.
 */
final class Cache {
    private static final int ABSENT = 0;
    private static final int YOUNG = -1;

    private final BlockQueue young;
    private final IntTable seats;

    /** For each block: absent, young, or its seat plus one. */
    private final IntTable places;

    private final int seatCount;

    Cache(Tables tables, int size) {
        young = new BlockQueue(tables, "cache-ends");
        seats = tables.ints("cache-seats");
        places = BlockField.PLACE.in(tables);
        seatCount = size - size / 2;
    }

    /** Puts the first blocks in, while formatting. {@code index} counts from 0 to the size of the cache. */
    void preload(int index, int block) {
        if (index < seatCount) {
            seat(block, index);
        } else {
            makeYoung(block);
        }
    }

    boolean holds(int block) {
        return places.get(block) != ABSENT;
    }

    void use(int block) {
        int place = places.get(block);
        if (place == YOUNG) {
            young.remove(block);
        } else {
            seat(young.removeOldest(), place - 1);
        }
        makeYoung(block);
    }

    /** Admits a block, and returns the one that it evicts. */
    int admit(int block, Randomness random) {
        int seat = random.nextInt(seatCount);
        int evicted = seats.get(seat);
        places.set(evicted, ABSENT);
        seat(young.removeOldest(), seat);
        makeYoung(block);
        return evicted;
    }

    private void seat(int block, int seat) {
        seats.set(seat, block);
        places.set(block, seat + 1);
    }

    private void makeYoung(int block) {
        young.add(block);
        places.set(block, YOUNG);
    }
}
