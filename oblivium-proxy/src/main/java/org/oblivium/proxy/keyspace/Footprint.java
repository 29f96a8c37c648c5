package org.oblivium.proxy.keyspace;

import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import org.jspecify.annotations.Nullable;
import org.oblivium.round.Lease;

/** What one command keeps from one attempt to the next: its lease, its pins, and the free blocks that it picked. */
public final class Footprint {
    final Lease lease;
    private final boolean woken;
    private @Nullable IntSet pinned;
    private IntList picked = IntList.of();

    /** @param woken whether it is for a blocked command that a write has woken, whose block is always in memory */
    public Footprint(Lease lease, boolean woken) {
        this.lease = lease;
        this.woken = woken;
    }

    /** Whether the command may use a block that is in memory, having needed {@code bill} accesses up to this one. */
    boolean hasEarned(int block, int bill) {
        return woken || bill <= lease.accesses() || (pinned != null && pinned.contains(block));
    }

    /** Asks for the block and keeps it in memory, unless that was done before. Returns whether it asked. */
    boolean pin(int block) {
        if (pinned == null) {
            pinned = new IntOpenHashSet(2);
        }
        if (!pinned.add(block)) {
            return false;
        }
        lease.prefetch(block);
        return true;
    }

    /** The blocks that the last attempt allocated, and has paid for. The next takes them again if they are free. */
    IntList picked() {
        return picked;
    }

    void pick(IntList blocks) {
        picked = blocks;
    }
}
