package org.oblivium.proxy.config;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.oblivium.raft.Peer;
import org.oblivium.spi.Blueprint;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.SchemeProvider;
import org.oblivium.spi.SettingException;
import org.oblivium.spi.Settings;
import org.oblivium.spi.Sharding;

/**
 * Which part of a sharded scheme a group runs. It is fixed with the group's other settings, under {@link #SETTING}.
 *
 * @param oram whether it is a back shard, which has trees and no keys
 */
public record ShardRole(boolean oram, int number, Sharding.Shape shape) {
    /** The name under which the role is stored. It follows from the topology, and operators cannot set it. */
    static final String SETTING = "shard-role";

    private static final Pattern FORM = Pattern.compile("(shard|oram)-(\\d+) of (\\d+)\\+(\\d+)");

    public static @Nullable ShardRole in(Map<String, String> settings) {
        Matcher parts = FORM.matcher(settings.getOrDefault(SETTING, ""));
        return parts.matches()
                ? new ShardRole(
                        parts.group(1).equals("oram"),
                        Integer.parseInt(parts.group(2)),
                        new Sharding.Shape(Integer.parseInt(parts.group(3)), Integer.parseInt(parts.group(4))))
                : null;
    }

    /** The name of its Raft group. */
    public String group() {
        return (oram ? "oram-" : "shard-") + number;
    }

    /** The settings of this role: the node's, the topology's, and a store and a namespace of its own. */
    public Config configure(Config node, Topology topology) {
        Map<String, String> own = new HashMap<>(topology.settings());
        node.given().forEach((name, value) -> {
            if (Topology.isShared(name) && !Layout.agrees(name, value, own.getOrDefault(name, ""))) {
                throw new SettingException(name + " must be set in the topology file, so that all nodes agree");
            }
        });
        List<String> addresses = Backend.split(node.text(Option.BACKEND));
        own.put(Option.BACKEND.word(), addresses.get(number % addresses.size()));
        own.put(
                Option.NAMESPACE.word(),
                own.getOrDefault(Option.NAMESPACE.word(), Option.NAMESPACE.fallback()) + "-" + number);
        List<Peer> peers = oram ? topology.oramPeers(number) : topology.shardPeers(number);
        boolean member = peers.stream().anyMatch(peer -> peer.id().equals(node.text(Option.NODE_ID)));
        // A node that is not a member gets no peers. It only uses the result to check that the role's settings can
        // work.
        own.put(Option.PEERS.word(), member ? peers.stream().map(Peer::toString).collect(Collectors.joining(",")) : "");
        own.put(Option.NODE_ID.word(), member ? node.text(Option.NODE_ID) : "");
        own.put(Option.TOPOLOGY.word(), "");
        own.put(SETTING, toString());
        return node.with(own);
    }

    /**
     * The geometry of this role's scheme. A shard of keys has its share of the capacity, and an ORAM shard is given the
     * whole.
     */
    Geometry geometry(Geometry whole) {
        return oram ? whole : new Geometry(shape.blocksPerShard(whole), whole.blockSize());
    }

    /** @throws SettingException if the scheme cannot be spread in this shape */
    Blueprint blueprint(SchemeProvider scheme, Geometry whole, Settings settings) {
        Sharding sharding = scheme.sharding();
        if (sharding instanceof Sharding.Layered layered && shape.back() > 0) {
            return oram ? layered.back(whole, settings, shape, number) : layered.front(whole, settings, shape, number);
        } else if (sharding instanceof Sharding.Refused refused && shape.front() > 1) {
            throw new SettingException("scheme " + scheme.name() + " must have one shard: " + refused.reason());
        } else if (sharding instanceof Sharding.Layered && shape.front() > 1) {
            throw new SettingException("topology must have oram lines for " + scheme.name()
                    + ", or the store would see which shard is busy");
        } else if (shape.back() > 0) {
            throw new SettingException("topology must have no oram lines for " + scheme.name());
        }
        return scheme.configure(geometry(whole), settings);
    }

    /** Whether this is a stash shard, which has no store of its own because the ORAM shards keep its blocks. */
    public boolean stash() {
        return !oram && shape.back() > 0;
    }

    @Override
    public String toString() {
        return group() + " of " + shape.front() + "+" + shape.back();
    }
}
