package org.oblivium.scheme.treebeard;

import org.oblivium.spi.Blueprint;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.SettingException;
import org.oblivium.spi.Settings;
import org.oblivium.spi.Sharding;
import org.oblivium.spi.StoreNeed;

/** Treebeard across processes. The trees are dealt out evenly, so ORAM shard j has the j-th run of all paths. */
final class Layers implements Sharding.Layered {
    private static final int TREES_PER_SHARD = 2;

    @Override
    public Blueprint front(Geometry whole, Settings settings, Sharding.Shape shape, int number) {
        TreebeardParameters all = read(whole, settings, shape);
        // The limit is for all stash shards' rounds of one epoch together, and a hot key's shard must be able to fill
        // it.
        int accesses = all.roundAccesses() * Math.min(shape.front(), shape.back());
        return new Blueprint(
                accesses,
                new StoreNeed.Shards(shape.back()),
                context -> new StashShard(all.forest(), whole.blockSize(), shape, number, context));
    }

    @Override
    public Blueprint back(Geometry whole, Settings settings, Sharding.Shape shape, int number) {
        TreebeardParameters all = read(whole, settings, shape);
        Forest own = new Forest(
                all.forest().trees() / shape.back(),
                all.forest().levels(),
                all.forest().topLevels());
        // Blocks arrive a round after the reads that paid for their eviction, so a round's worth may be waiting.
        int limit = all.stashLimit() + 2 * all.roundAccesses();
        TreebeardParameters parameters = new TreebeardParameters(
                own, all.realSlots(), all.dummySlots(), all.evictionRate(), limit, all.roundAccesses());
        return new Blueprint(
                shape.front(),
                new StoreNeed.Labelled(whole.blockSize(), own.trees(), all.slots()),
                true,
                context -> new OramShard(parameters, whole.blockSize(), context));
    }

    private static TreebeardParameters read(Geometry whole, Settings settings, Sharding.Shape shape) {
        TreebeardParameters all = TreebeardParameters.read(whole, settings, TREES_PER_SHARD * shape.back());
        if (all.forest().trees() % shape.back() != 0) {
            throw new SettingException(TreebeardParameters.TREES + " must be a multiple of the " + shape.back()
                    + " ORAM shards, or their loads would differ");
        }
        return all;
    }
}
