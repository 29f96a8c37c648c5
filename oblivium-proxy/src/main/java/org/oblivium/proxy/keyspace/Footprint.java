package org.oblivium.proxy.keyspace;

import it.unimi.dsi.fastutil.ints.IntArrays;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import org.jspecify.annotations.Nullable;
import org.oblivium.round.Lease;

/**
 * What one command keeps from one attempt to the next: its lease, the blocks that it has pinned in memory, and its
 * count of fetches. A <i>fetch</i> is the request for blocks that follows an attempt which was undone. The <i>bill</i>
 * of an attempt is the number of accesses that it must pay for.
 */
public final class Footprint {
    /** No more of a command's new blocks than this are kept in memory for the commands behind it. */
    private static final int MAX_HANDED_ON = 16;

    final Lease lease;
    private final boolean woken;
    private @Nullable IntSet pinned;
    private IntList picked = IntList.of();
    private int[] firstBlocks = IntArrays.EMPTY_ARRAY;
    private int fetches;
    private int depth;
    private int billed;
    private boolean incomplete;

    /** @param woken whether it is for a blocked command that a write has woken, whose block is always in memory */
    public Footprint(Lease lease, boolean woken) {
        this.lease = lease;
        this.woken = woken;
    }

    public int fetches() {
        return fetches;
    }

    /** How many of its fetches could be made only once the previous one had brought its blocks. */
    public int depth() {
        return depth;
    }

    /**
     * Whether the attempt before its last fetch stopped at a missing block, so that the command may need still more
     * blocks.
     */
    public boolean incomplete() {
        return incomplete;
    }

    /**
     * Keeps the blocks that this command has created in memory until a later command has run. That command was planned
     * before they existed, so it has not asked for them.
     */
    public void handOn(Lease later) {
        if (picked.size() <= MAX_HANDED_ON) {
            picked.forEach(later::keep);
        }
    }

    /** The largest bill that a fetch has asked for. */
    int billed() {
        return billed;
    }

    /**
     * Whether the command may use a block that is in memory. It may only once its own fetches have paid for {@code
     * bill} accesses, which is its count up to and including this block.
     */
    boolean hasEarned(int bill) {
        return woken || bill <= billed;
    }

    void fetched(int bill, boolean faulted, int[] newFirstBlocks) {
        firstBlocks = newFirstBlocks;
        depth += fetches == 0 || incomplete ? 1 : 0;
        fetches++;
        billed = Math.max(billed, bill);
        incomplete = faulted;
    }

    /** Notes that the block is kept in memory from now on, and returns false if it already was. */
    boolean pin(int block) {
        if (pinned == null) {
            pinned = new IntOpenHashSet(2);
        }
        return pinned.add(block);
    }

    /** The blocks that the last attempt allocated, and has paid for. The next takes them again if they are free. */
    IntList picked() {
        return picked;
    }

    /** The first block that the last fetch asked for on behalf of the key that was opened in this position, or -1. */
    int firstBlock(int position) {
        return position < firstBlocks.length ? firstBlocks[position] : -1;
    }

    void pick(IntList blocks) {
        picked = blocks;
    }
}
