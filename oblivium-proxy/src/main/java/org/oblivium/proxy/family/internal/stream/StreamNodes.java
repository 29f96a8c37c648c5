package org.oblivium.proxy.family.internal.stream;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.family.internal.collection.Span;
import org.oblivium.proxy.text.Text;

/**
 * Finds where Redis would end the nodes of a stream, since trimming with {@code ~} removes whole nodes only.
 *
 * <p>Redis ends a node at 100 entries, or before the entry that would take it to 4,096 bytes. No nodes are stored here,
 * so they are counted from the oldest entry. The entries' sizes come from the directory, because reading the entries
 * would make a trim cost as much as all that it removes. One sample entry tells how a size here relates to a size in
 * Redis, so entries that have the same fields end their nodes within a few entries of where Redis does.
 */
final class StreamNodes {
    /** What Redis removes at most in one command without a {@code LIMIT}. */
    static final int DEFAULT_LIMIT = 10_000;

    private static final int MAX_ENTRIES = 100;
    private static final int MAX_BYTES = 4096;

    /** A node's listpack has a header, an end mark and four small numbers, besides the names of the fields. */
    private static final int NODE_OVERHEAD_BYTES = 15;

    /** An entry in a node has four small numbers, besides its values. */
    private static final int ENTRY_OVERHEAD_BYTES = 8;

    /** An item has a key of one byte and an id, and the lengths of that key and of its value. */
    private static final int ITEM_OVERHEAD_BYTES = 1 + StreamId.BYTES + 2;

    private final long emptyNodeBytes;

    /** How much smaller an entry is in a node than here. */
    private final long savedInNode;

    /** How much smaller an entry's fields and values alone are than the entry here. */
    private final long framingBytes;

    private StreamNodes(List<byte[]> sample) {
        long raw = 0;
        long names = 0;
        long values = 0;
        for (int i = 0; i < sample.size(); i += 2) {
            raw += (long) sample.get(i).length + sample.get(i + 1).length;
            names += listpackBytes(sample.get(i));
            values += listpackBytes(sample.get(i + 1));
        }
        long lengths = (long) Integer.BYTES * sample.size();
        framingBytes = ITEM_OVERHEAD_BYTES + lengths + (raw + lengths < 128 ? 0 : 1);
        savedInNode = raw + framingBytes - values - ENTRY_OVERHEAD_BYTES;
        emptyNodeBytes = NODE_OVERHEAD_BYTES + names;
    }

    /**
     * How many of the oldest entries make up whole nodes, given that {@code max} of them may go.
     *
     * @param added the words of the entry that has just been added, or null to take the oldest entry as the sample
     */
    static int removable(StreamValue stream, int max, @Nullable List<byte[]> added) {
        Span all = stream.all();
        if (max == all.size()) {
            return max;
        }
        // The entry after the last that may go decides whether that one ends a node.
        int[] sizes = stream.map.sizes(all.from(), all.from() + max + 1);
        List<byte[]> sample = added != null
                ? added
                : sizes[0] > MAX_BYTES
                        ? List.of()
                        : stream.entries(all.limit(0, 1, false)).get(0).words();
        return new StreamNodes(sample).startOfLastNode(sizes);
    }

    private int startOfLastNode(int[] sizes) {
        int start = 0;
        long bytes = emptyNodeBytes;
        for (int i = 0; i < sizes.length; i++) {
            if (i - start == MAX_ENTRIES || bytes + Math.max(0, sizes[i] - framingBytes) >= MAX_BYTES) {
                start = i;
                bytes = emptyNodeBytes;
            }
            bytes += Math.max(ENTRY_OVERHEAD_BYTES, sizes[i] - savedInNode);
        }
        return start;
    }

    /** A listpack's element has a header and a trailer, and holds a word that is an integer in binary. */
    private static long listpackBytes(byte[] word) {
        if (Text.integer(word).isPresent()) {
            long number = Text.integer(word).getAsLong();
            int bits = Long.SIZE + 1 - Long.numberOfLeadingZeros(number < 0 ? ~number : number);
            return number >= 0 && bits <= 8 ? 2 : bits <= 13 ? 3 : bits <= 32 ? 2 + (bits + 7) / 8 : 10;
        }
        long bytes = word.length + (word.length < 64 ? 1L : word.length < 4096 ? 2L : 5L);
        return bytes + (bytes < 128 ? 1 : 2);
    }
}
