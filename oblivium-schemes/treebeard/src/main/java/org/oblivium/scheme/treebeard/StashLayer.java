package org.oblivium.scheme.treebeard;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.oblivium.scheme.treebeard.Messages.Acknowledgement;
import org.oblivium.scheme.treebeard.Messages.Block;
import org.oblivium.scheme.treebeard.Messages.Epoch;
import org.oblivium.scheme.treebeard.Messages.Offer;
import org.oblivium.scheme.treebeard.Messages.PathsRead;
import org.oblivium.scheme.treebeard.Messages.ReadPath;
import org.oblivium.scheme.treebeard.Messages.Replies;
import org.oblivium.spi.BytesTable;
import org.oblivium.spi.Change;
import org.oblivium.spi.IntTable;
import org.oblivium.spi.Randomness;
import org.oblivium.spi.Tables;

/**
 * The position map and the stash. It turns each request into one path that the store has no way to predict, and holds
 * blocks until the ORAM layer acknowledges them.
 *
 * <p>A block that has never been asked for has no position and is in no tree: it is zeros, and reads a fake path.
 */
final class StashLayer {
    private static final int UNPLACED = 0;

    private final Forest forest;
    private final byte[] zeros;
    /** For each block, its path plus one. */
    private final IntTable positions;

    private final BytesTable journaled;
    /**
     * The journaled blocks and the round's own, which are journaled only if no eviction takes them at once. It is
     * sorted so that its order does not depend on when the proxy last started.
     */
    private final SortedMap<Integer, byte[]> stash = new TreeMap<>();

    private final Set<Integer> requested = new LinkedHashSet<>();
    private final BitSet evicting = new BitSet();
    private int[] epoch = {};

    StashLayer(Forest forest, int blockSize, Tables tables) {
        this.forest = forest;
        zeros = new byte[blockSize];
        positions = tables.ints("positions");
        journaled = tables.bytes("stash");
        for (int block = journaled.nextKey(0); block >= 0; block = journaled.nextKey(block + 1)) {
            stash.put(block, requireNonNull(journaled.get(block)));
        }
    }

    int size() {
        return stash.size();
    }

    List<ReadPath> request(Epoch requests, Randomness random) {
        epoch = requests.blocks();
        List<ReadPath> reads = new ArrayList<>(epoch.length);
        for (int block : epoch) {
            int position = positions.get(block);
            boolean first = requested.add(block);
            if (first && position != UNPLACED) {
                // A stashed block reads its own path too. Whether it is still stashed depends on that path, so a
                // random one in its place would leave the others leaning towards the paths that were just evicted.
                reads.add(new ReadPath(position - 1, stash.containsKey(block) ? ReadPath.FAKE : block));
            } else {
                reads.add(new ReadPath(random.nextInt(forest.paths()), ReadPath.FAKE));
            }
            if (position == UNPLACED) {
                stash.put(block, zeros);
            }
            if (first) {
                positions.set(block, 1 + random.nextInt(forest.paths()));
            }
        }
        return reads;
    }

    Replies receive(PathsRead read) {
        read.blocks().forEach(block -> stash.put(block.number(), block.contents()));
        evicting.or(read.evicting());
        List<byte[]> contents = new ArrayList<>(epoch.length);
        for (int block : epoch) {
            contents.add(requireNonNull(stash.get(block), "a block was not on its path"));
        }
        return new Replies(contents);
    }

    void apply(List<Change> changes) {
        changes.forEach(change -> stash.put(change.block(), change.contents()));
    }

    Offer offer() {
        List<Block> blocks = new ArrayList<>();
        if (!evicting.isEmpty()) {
            stash.forEach((block, contents) -> {
                int path = positions.get(block) - 1;
                if (evicting.get(forest.treeOfPath(path))) {
                    blocks.add(new Block(block, path, contents));
                }
            });
        }
        evicting.clear();
        return new Offer(blocks);
    }

    /** The stashed blocks that the open round has not asked for. */
    Offer unrequested() {
        List<Block> blocks = new ArrayList<>();
        stash.forEach((block, contents) -> {
            if (!requested.contains(block)) {
                blocks.add(new Block(block, positions.get(block) - 1, contents));
            }
        });
        return new Offer(blocks);
    }

    /** Lets go of the blocks that found a place, and journals the round's blocks that did not. */
    void release(Acknowledgement placed) {
        for (int block : placed.blocks()) {
            stash.remove(block);
            journaled.remove(block);
        }
        for (int block : requested) {
            byte[] contents = stash.get(block);
            if (contents != null) {
                journaled.put(block, contents);
            }
        }
        requested.clear();
    }
}
