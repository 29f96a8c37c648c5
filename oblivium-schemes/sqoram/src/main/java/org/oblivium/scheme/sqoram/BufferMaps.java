package org.oblivium.scheme.sqoram;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.BytesTable;
import org.oblivium.spi.ObjectId;
import org.oblivium.spi.Round;
import org.oblivium.spi.Tables;

/**
 * A B-tree for each run, on the volume, from address to position. A leaf lists the addresses of neighbouring entries,
 * and an inner node lists its children's first addresses. The tree is built from the bottom as buckets are written.
 * Fake blocks are listed too, so its shape is fixed and nodes need no pointers.
 */
final class BufferMaps {
    static final int ABSENT = -1;

    private final Layout layout;
    private final Volume volume;
    private final NodeCache<ObjectId> cache;

    /** For each level and height, the inner node that is being filled. */
    private final BytesTable openNodes;

    /** The leaf of each level's last search, which spares a sequential read the walk from the root. */
    private final @Nullable Leaf[] lastLeaves;

    private record Leaf(Run run, int firstPosition, byte[] node) {
        int find(int address) {
            int entry = floor(node, address);
            return entry >= 0 && addressAt(node, entry) == address ? firstPosition + entry : ABSENT;
        }
    }

    BufferMaps(Layout layout, Volume volume, Tables tables) {
        this.layout = layout;
        this.volume = volume;
        cache = new NodeCache<>(layout.payloadBytes);
        openNodes = tables.bytes("open-map-nodes");
        lastLeaves = new Leaf[layout.lastLevel];
    }

    /** Lists a bucket. Fake blocks fill what the entries do not. */
    void addBucket(Run run, int bucket, List<Entry> entries) {
        for (int part = 0; part < layout.leavesPerBucket; part++) {
            byte[] leaf = new byte[layout.payloadBytes];
            int first = part * layout.fanout;
            for (int i = first; i < Math.min(entries.size(), first + layout.fanout); i++) {
                System.arraycopy(entries.get(i).payload(), 0, leaf, (i - first) * Integer.BYTES, Integer.BYTES);
            }
            addNode(run, 0, bucket * layout.leavesPerBucket + part, leaf);
        }
    }

    private void addNode(Run run, int height, int index, byte[] node) {
        volume.write(layout.node(run, height, index), node);
        if (height == layout.rootHeight(run)) {
            return;
        }
        int key = run.level() * Integer.SIZE + height;
        byte[] open = openNodes.get(key);
        byte[] parent = open == null ? new byte[layout.payloadBytes] : open.clone();
        System.arraycopy(node, 0, parent, index % layout.fanout * Integer.BYTES, Integer.BYTES);
        if ((index + 1) % layout.fanout == 0 || index + 1 == layout.nodes(run, height)) {
            openNodes.remove(key);
            addNode(run, height + 1, index / layout.fanout, parent);
        } else {
            openNodes.put(key, parent);
        }
    }

    /** The position of an address in a complete run, or {@link #ABSENT}. */
    int find(Round round, Run run, int address) {
        Leaf last = lastLeaves[run.level()];
        int position = last != null && last.run.equals(run) ? last.find(address) : ABSENT;
        if (position != ABSENT) {
            return position;
        }
        int index = 0;
        for (int height = layout.rootHeight(run); ; height--) {
            byte[] node = node(round, layout.node(run, height, index));
            if (node == null) {
                return searchEntries(round, run, address);
            }
            if (height == 0) {
                Leaf leaf = new Leaf(run, layout.firstPosition(index), node);
                lastLeaves[run.level()] = leaf;
                return leaf.find(address);
            }
            int child = floor(node, address);
            if (child < 0) {
                return ABSENT;
            }
            index = index * layout.fanout + child;
        }
    }

    private byte @Nullable [] node(Round round, ObjectId id) {
        byte[] node = cache.get(id);
        if (node == null) {
            node = volume.read(round, id);
            if (node != null) {
                cache.put(id, node);
            }
        }
        return node;
    }

    /** A damaged node costs no block, since the run itself is sorted. A probe steps over a few damaged entries. */
    private int searchEntries(Round round, Run run, int address) {
        int low = 0;
        int high = layout.positions(run);
        while (low < high) {
            int middle = (low + high) >>> 1;
            int probe = middle;
            byte[] payload = volume.read(round, layout.entry(run, probe));
            while (payload == null && probe + 1 < Math.min(high, middle + layout.bucketBlocks + 1)) {
                payload = volume.read(round, layout.entry(run, ++probe));
            }
            int found = payload == null ? Entry.FAKE : new Entry(payload).address();
            if (found == address) {
                return probe;
            } else if (found < address) {
                low = probe + 1;
            } else {
                high = middle;
            }
        }
        return ABSENT;
    }

    /** The last entry of a node that is not above the address, or -1. */
    private static int floor(byte[] node, int address) {
        int low = 0;
        int high = node.length / Integer.BYTES;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (addressAt(node, middle) <= address) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low - 1;
    }

    private static int addressAt(byte[] node, int entry) {
        return Entry.addressAt(node, entry * Integer.BYTES);
    }
}
