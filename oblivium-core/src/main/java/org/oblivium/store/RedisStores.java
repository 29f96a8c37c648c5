package org.oblivium.store;

import java.util.function.Supplier;
import org.oblivium.spi.SettingException;
import org.oblivium.spi.StoreNeed;

/** Makes the store that suits an address: one server, a master behind sentinels, or a cluster. None connects yet. */
public final class RedisStores {
    private RedisStores() {}

    public static Store forObjects(RedisAddress address, String namespace) {
        return address.fleet() instanceof Fleet.Cluster cluster
                ? new ClusterStore(address, cluster, namespace, new TagScript.Plain())
                : new RedisStore(address, namespace);
    }

    public static Store forSteps(
            RedisAddress address, String namespace, StoreNeed.Stepped need, Supplier<NodeCommand.KeyClaim> keyClaims) {
        if (!(address.fleet() instanceof Fleet.Cluster cluster)) {
            return new RedisStepStore(address, namespace, need, keyClaims);
        }
        String step = need.step().script();
        if (step == null) {
            throw new SettingException(
                    "backend must be a storage node for " + need.step().name()
                            + ", which Redis cannot run; give the cluster to 'oblivium storage-node' as its backend");
        }
        return new ClusterStore(address, cluster, namespace, new TagScript.Stepping(step, need.objectBytes()));
    }
}
