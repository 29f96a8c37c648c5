package org.oblivium.scheme.pancake;

import java.util.Arrays;
import java.util.function.IntConsumer;
import org.oblivium.spi.IntTable;
import org.oblivium.spi.LongTable;
import org.oblivium.spi.Randomness;
import org.oblivium.spi.Tables;

/**
 * Which block each of the 2n slots is a replica of. Slot b is block b's first replica for ever. The other n are spare:
 * they hold further replicas or dummies, and are the only ones that a swap hands to a new owner.
 *
 * <p>Dummies are treated as the replicas of one more block, number n, which has no first replica.
 */
final class Layout {
    /** Keeps rounding errors from buying a replica. */
    private static final double SLACK = 1e-9;

    private static final int SWAPS = 0;
    private static final int SWAP_SIZE = 1;
    private static final int UNSWAPPED = 2;

    private final int blocks;
    /** For each spare slot, n less its owner, so that an empty table is all dummies. */
    private final IntTable owners;
    /** One bit for each spare slot that has not been written since it changed hands. */
    private final IntTable unswapped;

    private final LongTable counters;
    /** The spare slots in order of owner, and where each owner's run of them starts. */
    private final int[] spares;

    private final int[] starts;

    Layout(int blocks, Tables tables) {
        this.blocks = blocks;
        owners = tables.ints("owners");
        unswapped = tables.ints("unswapped");
        counters = tables.longs("swap-counters");
        spares = new int[blocks];
        starts = new int[blocks + 2];
        index();
    }

    int dummy() {
        return blocks;
    }

    int owner(int slot) {
        return slot < blocks ? slot : blocks - owners.get(slot - blocks);
    }

    /** The paper's R. */
    int replicas(int block) {
        return spareCount(block) + (block == dummy() ? 0 : 1);
    }

    int randomReplica(int block, Randomness random) {
        int replicas = replicas(block);
        int pick = replicas == 1 ? 0 : random.nextInt(replicas);
        return pick == spareCount(block) ? block : spares[starts[block] + pick];
    }

    /** Sets the layout up for slots that are all still zeros, so that there is nothing to swap. */
    void initialize(double[] loads) {
        reassign(loads, spare -> {});
    }

    /** Starts a swap. Slots that an earlier one has not yet reached count as part of it. */
    void swap(double[] loads) {
        reassign(loads, spare -> mark(spare, true));
        counters.set(SWAPS, swaps() + 1);
        counters.set(SWAP_SIZE, counters.get(UNSWAPPED));
    }

    void written(int slot) {
        if (slot >= blocks) {
            mark(slot - blocks, false);
        }
    }

    long swaps() {
        return counters.get(SWAPS);
    }

    double swapProgress() {
        return 1 - (double) counters.get(UNSWAPPED) / (double) Math.max(1, counters.get(SWAP_SIZE));
    }

    /** Gives each block its load in replicas, rounded up, and moves as few slots as that allows. */
    private void reassign(double[] loads, IntConsumer moved) {
        int[] lacking = new int[blocks + 1];
        lacking[dummy()] = blocks - spareCount(dummy());
        for (int block = 0; block < blocks; block++) {
            int wanted = Math.max(0, (int) Math.ceil(loads[block] - SLACK) - 1);
            lacking[block] = wanted - spareCount(block);
            lacking[dummy()] -= wanted;
        }
        int gainer = 0;
        for (int spare = 0; spare < blocks; spare++) {
            int loser = owner(blocks + spare);
            if (lacking[loser] < 0) {
                while (lacking[gainer] <= 0) {
                    gainer++;
                }
                lacking[loser]++;
                lacking[gainer]--;
                owners.set(spare, blocks - gainer);
                moved.accept(spare);
            }
        }
        if (lacking[dummy()] != 0) {
            throw new IllegalStateException("the estimate asks for more than 2n replicas");
        }
        index();
    }

    private void mark(int spare, boolean waiting) {
        int word = unswapped.get(spare / Integer.SIZE);
        int bit = 1 << (spare % Integer.SIZE);
        if (((word & bit) != 0) != waiting) {
            unswapped.set(spare / Integer.SIZE, word ^ bit);
            counters.set(UNSWAPPED, counters.get(UNSWAPPED) + (waiting ? 1 : -1));
        }
    }

    private int spareCount(int block) {
        return starts[block + 1] - starts[block];
    }

    /** A counting sort: {@code starts} first holds where each run ends, and the runs are filled from the back. */
    private void index() {
        Arrays.fill(starts, 0);
        for (int slot = blocks; slot < 2 * blocks; slot++) {
            starts[owner(slot)]++;
        }
        for (int block = 1; block < starts.length; block++) {
            starts[block] += starts[block - 1];
        }
        for (int slot = 2 * blocks - 1; slot >= blocks; slot--) {
            spares[--starts[owner(slot)]] = slot;
        }
    }
}
