package org.oblivium.proxy.keyspace;

import it.unimi.dsi.fastutil.ints.Int2ObjectRBTreeMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectSortedMap;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.BytesTable;

/** A table that is not journaled, for the directory of a {@link Draft}. */
final class MemoryTable implements BytesTable {
    private final Int2ObjectSortedMap<byte[]> values = new Int2ObjectRBTreeMap<>();

    @Override
    public byte @Nullable [] get(int key) {
        return values.get(key);
    }

    @Override
    public void put(int key, byte[] value) {
        values.put(key, value);
    }

    @Override
    public void remove(int key) {
        values.remove(key);
    }

    @Override
    public void move(int key, BytesTable target, int targetKey) {
        byte[] value = values.remove(key);
        if (value == null) {
            target.remove(targetKey);
        } else {
            target.put(targetKey, value);
        }
    }

    @Override
    public void clear() {
        values.clear();
    }

    @Override
    public int size() {
        return values.size();
    }

    @Override
    public int nextKey(int from) {
        if (values.isEmpty() || values.lastIntKey() < from) {
            return -1;
        }
        return values.tailMap(from).firstIntKey();
    }
}
