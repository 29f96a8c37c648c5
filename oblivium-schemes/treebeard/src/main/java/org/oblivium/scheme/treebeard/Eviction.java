package org.oblivium.scheme.treebeard;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.oblivium.scheme.treebeard.Messages.Block;

/**
 * Refills the buckets of a round's evicted paths, with every block as deep as its own path and the room allow.
 *
 * <p>Blocks that came out of these buckets go first. They fitted before, and pushing down never makes that harder, so
 * they all fit again: none is ever handed back to the stash layer. Offered blocks take the room that is left.
 */
final class Eviction {
    private record Waiting(List<Block> own, List<Block> offered) {}

    private final Forest forest;
    private final int realSlots;
    /** For each evicted bucket, the blocks that can go no deeper. */
    private final Map<Integer, Waiting> waiting = new HashMap<>();

    private final List<Block> own = new ArrayList<>();

    Eviction(Forest forest, int realSlots) {
        this.forest = forest;
        this.realSlots = realSlots;
    }

    /** Adds a bucket of an evicted path, with the blocks that came out of it. */
    void add(int bucket, List<Block> blocks) {
        waiting.put(bucket, new Waiting(new ArrayList<>(), new ArrayList<>()));
        own.addAll(blocks);
    }

    /** Hands each bucket's new blocks to {@code refill}, and returns the offered blocks that are among them. */
    List<Integer> place(List<Block> offered, BiConsumer<Integer, List<Block>> refill) {
        own.forEach(block -> deepest(block).own.add(block));
        offered.forEach(block -> deepest(block).offered.add(block));
        List<Integer> accepted = new ArrayList<>();
        List<Integer> childrenFirst = new ArrayList<>(waiting.keySet());
        childrenFirst.sort(Comparator.reverseOrder());
        for (int bucket : childrenFirst) {
            Waiting here = requireNonNull(waiting.get(bucket));
            List<Block> blocks = new ArrayList<>(realSlots);
            while (blocks.size() < realSlots && !here.own.isEmpty()) {
                blocks.add(here.own.remove(here.own.size() - 1));
            }
            while (blocks.size() < realSlots && !here.offered.isEmpty()) {
                Block block = here.offered.remove(here.offered.size() - 1);
                blocks.add(block);
                accepted.add(block.number());
            }
            refill.accept(bucket, blocks);
            Waiting above = waiting.get(forest.parent(bucket));
            if (above != null) {
                above.own.addAll(here.own);
                above.offered.addAll(here.offered);
            } else if (!here.own.isEmpty()) {
                throw new IllegalStateException("an eviction has no room for a tree's own blocks");
            }
        }
        return accepted;
    }

    private Waiting deepest(Block block) {
        for (int bucket = forest.leafBucket(block.path()); bucket != Forest.NONE; bucket = forest.parent(bucket)) {
            Waiting found = waiting.get(bucket);
            if (found != null) {
                return found;
            }
        }
        throw new IllegalStateException("a block was offered to a tree that is not evicting");
    }
}
