package org.oblivium.scheme.treebeard;

import java.util.BitSet;
import java.util.List;

/** All that passes between the router, the stash layer and the ORAM layer. They share no table and never call each other. */
final class Messages {
    private Messages() {}

    /** Router to stash layer: the blocks that one epoch asks for, repeats included. */
    record Epoch(int[] blocks) {}

    /** Stash layer to router: the contents for each entry of the {@link Epoch}. */
    record Replies(List<byte[]> contents) {}

    /** Stash layer to ORAM layer: read this path, and take this block out of it. */
    record ReadPath(int path, int block) {
        /** The block of a fake read. */
        static final int FAKE = -1;
    }

    /**
     * ORAM layer to stash layer, in answer to a round's {@link ReadPath}s.
     *
     * @param blocks the blocks that were asked for, which are no longer in any tree
     * @param evicting the trees that are about to evict, and want to be offered blocks
     */
    record PathsRead(List<Block> blocks, BitSet evicting) {}

    /** Stash layer to ORAM layer: the stashed blocks of the trees that evict. */
    record Offer(List<Block> blocks) {}

    /** ORAM layer to stash layer: the offered blocks that found a place. The others stay in the stash. */
    record Acknowledgement(List<Integer> blocks) {}

    /** A block on the move, with the path that it must stay on. */
    record Block(int number, int path, byte[] contents) {}
}
