package org.oblivium.proxy.keyspace;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.longs.Long2IntMap;
import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Failure;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.Tables;

/**
 * A directory laid out anew for another geometry, with the recipe for each new block: the pieces of old blocks that it
 * is made of. A string or a page is a run of bytes, which is simply cut in other places, so no type's layout matters.
 *
 * <p>A block that starts at the same old byte as in an earlier repacking keeps its number. So one write to an old block
 * makes at most {@link #spread} new ones stale.
 */
public final class Repacking {
    private static final int PIECE_INTS = 3;
    private static final int NONE = -1;

    private final Tables source;
    private final int sourceSize;
    private final Geometry target;

    /** Each piece's old block, offset and length. */
    private final IntArrayList pieces = new IntArrayList();

    /** For each new block in the directory's order, where its pieces start; and then where the last one's end. */
    private final IntArrayList starts = new IntArrayList();

    /** For each of those, its number. */
    private final int[] numbers;

    /** For each number, its place in that order. */
    private final int[] places;

    /**
     * @param source a keyspace's tables, which must not change
     * @throws Failure if the data does not fit
     */
    public Repacking(Tables source, int sourceSize, Geometry target, @Nullable Repacking earlier) {
        this.source = source;
        this.sourceSize = sourceSize;
        this.target = target;
        Runs.walk(source, (name, blocks, bytes) -> cut(blocks, bytes));
        int count = starts.size();
        starts.add(pieces.size());
        if (count > target.capacity()) {
            throw new Failure("the data needs " + count + " blocks of " + target.blockSize()
                    + " bytes, and the capacity is " + target.capacity());
        }
        numbers = new int[count];
        places = new int[target.capacity()];
        Arrays.fill(places, NONE);
        Long2IntMap kept = new Long2IntOpenHashMap();
        kept.defaultReturnValue(NONE);
        for (int place = 0; earlier != null && place < earlier.numbers.length; place++) {
            kept.put(earlier.anchor(place), earlier.numbers[place]);
        }
        for (int place = 0; place < count; place++) {
            numbers[place] = kept.get(anchor(place));
            if (numbers[place] != NONE) {
                places[numbers[place]] = place;
            }
        }
        for (int place = 0, free = 0; place < count; place++) {
            while (numbers[place] == NONE) {
                if (places[free] == NONE) {
                    numbers[place] = free;
                    places[free] = place;
                }
                free++;
            }
        }
    }

    /** The most new blocks that hold bytes of one old block. */
    public static int spread(int sourceSize, int targetSize) {
        return targetSize % sourceSize == 0
                ? 1
                : (sourceSize + targetSize - 1) / targetSize + (sourceSize % targetSize == 0 ? 0 : 1);
    }

    public int usedBlocks() {
        return numbers.length;
    }

    /** A new block's contents, or null if it is made from an old one that is lost. */
    public byte @Nullable [] contents(int block, IntFunction<byte @Nullable []> oldBlocks) {
        byte[] contents = new byte[target.blockSize()];
        IntList recipe = recipe(block);
        for (int at = 0, done = 0; at < recipe.size(); done += recipe.getInt(at + 2), at += PIECE_INTS) {
            byte[] old = oldBlocks.apply(recipe.getInt(at));
            if (old == null) {
                return null;
            }
            System.arraycopy(old, recipe.getInt(at + 1), contents, done, recipe.getInt(at + 2));
        }
        return contents;
    }

    /** The used blocks that differ from those of an earlier repacking, given the old ones that were written since. */
    public BitSet stale(Repacking earlier, BitSet written) {
        BitSet stale = new BitSet();
        for (int block : numbers) {
            IntList recipe = recipe(block);
            boolean differs = !recipe.equals(earlier.recipe(block));
            for (int at = 0; at < recipe.size(); at += PIECE_INTS) {
                differs |= written.get(recipe.getInt(at));
            }
            stale.set(block, differs);
        }
        return stale;
    }

    /** Writes the new directory into a keyspace's tables that have none. */
    public void writeDirectory(Tables empty) {
        int[] next = {0};
        Runs.copy(source, empty, bytes -> {
            int first = next[0];
            next[0] += blockCount(bytes);
            return Extents.NONE.plus(Arrays.copyOfRange(numbers, first, next[0]));
        });
    }

    private void cut(Extents extents, long bytes) {
        int[] blocks = extents.all();
        for (long start = 0, left = blockCount(bytes); left > 0; left--, start += target.blockSize()) {
            starts.add(pieces.size());
            long end = Math.min(bytes, start + target.blockSize());
            long at = start;
            do {
                int offset = (int) (at % sourceSize);
                int length = (int) Math.min(sourceSize - offset, end - at);
                pieces.add(blocks[(int) (at / sourceSize)]);
                pieces.add(offset);
                pieces.add(length);
                at += length;
            } while (at < end);
        }
    }

    private int blockCount(long bytes) {
        return (int) Math.max(1, (bytes + target.blockSize() - 1) / target.blockSize());
    }

    private long anchor(int place) {
        int at = starts.getInt(place);
        return (long) pieces.getInt(at) << Integer.SIZE | pieces.getInt(at + 1);
    }

    private IntList recipe(int block) {
        int place = places[block];
        return place == NONE ? IntList.of() : pieces.subList(starts.getInt(place), starts.getInt(place + 1));
    }
}
