package org.oblivium.proxy.route;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.CommandTable;
import org.oblivium.proxy.command.Connection;
import org.oblivium.proxy.command.Service;
import org.oblivium.proxy.config.Topology;
import org.oblivium.proxy.family.Families;
import org.oblivium.proxy.relay.Uplink;

/**
 * Serves the clients of a sharded deployment. It keeps no state except their connections.
 *
 * <p>On a router's port it acts as a single server that holds all keys. On a shard's port it acts as a node of a Redis
 * Cluster, which redirects keys that are not its own. Only pub/sub and configuration commands then reach the other
 * shards.
 *
 * @param uplinks one for each shard
 * @param home the shard whose port this is, or {@link #NO_HOME}
 */
public record Router(List<Uplink> uplinks, int home, CommandTable commands, ClusterView view, Set<RoutedClient> clients)
        implements Service {
    public static final int NO_HOME = -1;

    public Router(List<Uplink> uplinks, int home, Topology topology, String node) {
        this(uplinks, home, Families.table(), new ClusterView(topology, uplinks, node, home), new LinkedHashSet<>());
    }

    Slots slots() {
        return new Slots(uplinks.size());
    }

    OptionalInt firstServingShard() {
        return IntStream.range(0, uplinks.size())
                .filter(shard -> uplinks.get(shard).led())
                .findFirst();
    }

    @Override
    public @Nullable Caller admit(Connection connection) {
        int primary = home != NO_HOME ? home : firstServingShard().orElse(0);
        if (uplinks.get(primary).crowded()) {
            return null;
        }
        RoutedClient client = new RoutedClient(this, connection, primary);
        clients.add(client);
        return client;
    }

    /** Does nothing, since the uplinks send their messages by themselves. */
    @Override
    public void flush() {}

    @Override
    public void endAll() {
        List.copyOf(clients).forEach(RoutedClient::end);
    }

    @Override
    public boolean drained() {
        return clients.stream().allMatch(RoutedClient::idle);
    }
}
