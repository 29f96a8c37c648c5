package org.oblivium.scheme.sqoram;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The map nodes that were used last, up to a fixed number of bytes. */
final class NodeCache<K> {
    private static final int BYTES = 4 << 20;
    private static final int BYTES_BESIDE_A_NODE = 96;
    private static final int MIN_NODES = 16;

    private final Map<K, byte[]> nodes = new LinkedHashMap<>(MIN_NODES, 0.75f, true);
    private final int capacity;

    NodeCache(int nodeBytes) {
        capacity = Math.max(MIN_NODES, BYTES / (nodeBytes + BYTES_BESIDE_A_NODE));
    }

    byte @Nullable [] get(K key) {
        return nodes.get(key);
    }

    void put(K key, byte[] node) {
        nodes.put(key, node);
        if (nodes.size() > capacity) {
            nodes.remove(nodes.keySet().iterator().next());
        }
    }
}
