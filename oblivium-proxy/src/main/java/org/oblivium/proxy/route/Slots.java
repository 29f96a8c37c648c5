package org.oblivium.proxy.route;

import io.lettuce.core.cluster.SlotHash;

/** Redis Cluster's 16,384 hash slots, divided among the shards in contiguous ranges of equal size. */
public record Slots(int shards) {
    public static int of(byte[] key) {
        return SlotHash.getSlot(key);
    }

    public int shardOf(int slot) {
        return slot * shards / SlotHash.SLOT_COUNT;
    }

    public int shardOf(byte[] key) {
        return shardOf(of(key));
    }

    int first(int shard) {
        return (shard * SlotHash.SLOT_COUNT + shards - 1) / shards;
    }

    int last(int shard) {
        return first(shard + 1) - 1;
    }
}
