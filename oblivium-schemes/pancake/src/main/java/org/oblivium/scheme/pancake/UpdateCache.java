package org.oblivium.scheme.pancake;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.BytesTable;
import org.oblivium.spi.IntTable;
import org.oblivium.spi.LongTable;
import org.oblivium.spi.Tables;

/**
 * The blocks that have stale replicas, after a write or a swap, and their contents until every replica has caught up.
 *
 * <p>The paper keeps a bitmap of each block's replicas, so that one write to a hot block touches thousands of bits.
 * Slots have versions here anyway: a replica is stale if it was last written before its block went stale, and a count
 * says when none is left.
 *
 * <p>After a swap a block can be stale here and not yet cached. Its first replica then holds its contents.
 */
final class UpdateCache {
    private final BytesTable contents;
    private final IntTable staleReplicas;
    private final LongTable staleSince;

    UpdateCache(Tables tables) {
        contents = tables.bytes("update-cache");
        staleReplicas = tables.ints("stale-replicas");
        staleSince = tables.longs("stale-since");
    }

    int size() {
        return contents.size();
    }

    byte @Nullable [] get(int block) {
        return contents.get(block);
    }

    boolean isStale(int block) {
        return staleReplicas.get(block) > 0;
    }

    /** Whether only the block's first replica can be trusted. */
    boolean awaits(int block) {
        return isStale(block) && contents.get(block) == null;
    }

    /** Makes all the block's replicas stale until they are written in round {@code since} or later. */
    void invalidate(int block, int replicas, long since) {
        staleReplicas.set(block, replicas);
        staleSince.set(block, since);
    }

    /** Notes that a replica which had this version has been written with the block's current contents. */
    void refreshed(int block, long oldVersion) {
        if (isStale(block) && oldVersion < staleSince.get(block)) {
            staleReplicas.set(block, staleReplicas.get(block) - 1);
        }
    }

    /** Holds the block's current contents if a replica still lacks them, and otherwise lets them go. */
    void settle(int block, byte[] current) {
        if (!isStale(block)) {
            contents.remove(block);
        } else if (!Arrays.equals(contents.get(block), current)) {
            contents.put(block, current);
        }
    }
}
