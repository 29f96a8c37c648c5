package org.oblivium.proxy.route;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lettuce.core.cluster.SlotHash;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.config.Topology;
import org.oblivium.proxy.relay.Uplink;
import org.oblivium.proxy.text.Text;
import org.oblivium.raft.Peer;
import org.oblivium.spi.PublicHashes;

/**
 * Describes the deployment as a Redis Cluster, for {@code CLUSTER} commands. A shard's leader is reported as its
 * master, although any member accepts commands.
 */
record ClusterView(Topology topology, List<Uplink> uplinks, String node, int home) {
    Peer master(int shard) {
        List<Peer> members = topology.shards().get(shard);
        return members.stream()
                .filter(member -> member.id().equals(uplinks.get(shard).leader()))
                .findFirst()
                .orElse(members.get(0));
    }

    Reply answer(byte[][] words) {
        String name = words.length > 1 ? Text.lower(words[1]) : "";
        return switch (name + "/" + words.length) {
            case "keyslot/3" -> Reply.of(Slots.of(words[2]));
            case "myid/2" -> Reply.text(id(home, node));
            case "slots/2" -> Reply.array(shards().mapToObj(this::slotRange).toList());
            case "shards/2" -> Reply.array(shards().mapToObj(this::shard).toList());
            case "nodes/2" -> new Reply.Verbatim(nodes());
            case "info/2" -> new Reply.Verbatim(summary());
            default ->
                Reply.error(
                        "ERR Oblivium's shards come from its topology file; CLUSTER takes only INFO, KEYSLOT, MYID, NODES, SHARDS and SLOTS");
        };
    }

    /** A shard's {@code INFO}, which on a shard's port says that this is a cluster. */
    Reply info(Reply reply) {
        return home != Router.NO_HOME && reply instanceof Reply.Verbatim text
                ? new Reply.Verbatim(text.text()
                        .replace("\nredis_mode:standalone", "\nredis_mode:cluster")
                        .replace("\ncluster_enabled:0", "\ncluster_enabled:1"))
                : reply;
    }

    Reply hello(Reply reply) {
        return home != Router.NO_HOME && reply instanceof Reply.Aggregate fields
                ? Reply.map(fields.items().stream()
                        .<Reply>map(item -> item instanceof Reply.Bulk bulk
                                        && Text.of(bulk.bytes()).equals("standalone")
                                ? Reply.text("cluster")
                                : item)
                        .toList())
                : reply;
    }

    private IntStream shards() {
        return IntStream.range(0, uplinks.size());
    }

    private Stream<Peer> masterFirst(int shard) {
        return Stream.concat(Stream.of(master(shard)), topology.shards().get(shard).stream())
                .distinct();
    }

    private Reply slotRange(int shard) {
        Slots slots = new Slots(uplinks.size());
        return Reply.array(Stream.concat(
                        Stream.of(Reply.of(slots.first(shard)), Reply.of(slots.last(shard))),
                        masterFirst(shard)
                                .map(member -> Reply.array(
                                        Reply.text(host(member)),
                                        Reply.of(member.port()),
                                        Reply.text(id(shard, member.id())),
                                        Reply.map())))
                .toList());
    }

    private Reply shard(int shard) {
        Slots slots = new Slots(uplinks.size());
        return Reply.fields()
                .put("slots", Reply.array(Reply.of(slots.first(shard)), Reply.of(slots.last(shard))))
                .put(
                        "nodes",
                        Reply.array(masterFirst(shard)
                                .map(member -> Reply.fields()
                                        .put("id", id(shard, member.id()))
                                        .put("port", member.port())
                                        .put("ip", host(member))
                                        .put("endpoint", host(member))
                                        .put("role", member.equals(master(shard)) ? "master" : "replica")
                                        .put("replication-offset", 0)
                                        .put("health", uplinks.get(shard).led() ? "online" : "fail")
                                        .toMap())
                                .toList()))
                .toMap();
    }

    private String nodes() {
        Slots slots = new Slots(uplinks.size());
        StringBuilder lines = new StringBuilder();
        shards().forEach(shard -> masterFirst(shard)
                .forEach(member -> lines.append(line(shard, member, shard))
                        .append(member.equals(master(shard)) ? " " + slots.first(shard) + "-" + slots.last(shard) : "")
                        .append('\n')));
        if (home == Router.NO_HOME) {
            // Cluster clients require a line for the node that they asked. The router is listed as a replica, so that a
            // command meant for every master is not also sent through it.
            lines.append(line(home, requireNonNull(topology.routers().get(node)), 0))
                    .append('\n');
        }
        return lines.toString();
    }

    private String line(int shard, Peer member, int masterShard) {
        boolean master = member.equals(master(masterShard));
        return id(shard, member.id()) + " " + host(member) + ":" + member.port() + "@0 "
                + (shard == home && member.id().equals(node) ? "myself," : "")
                + (master
                        ? "master -"
                        : "slave " + id(masterShard, master(masterShard).id())) + " 0 0 " + (masterShard + 1)
                + " connected";
    }

    private String summary() {
        Slots slots = new Slots(uplinks.size());
        int served = shards().filter(shard -> uplinks.get(shard).led())
                .map(shard -> slots.last(shard) + 1 - slots.first(shard))
                .sum();
        return "cluster_state:" + (served == SlotHash.SLOT_COUNT ? "ok" : "fail") + "\r\ncluster_slots_assigned:"
                + SlotHash.SLOT_COUNT + "\r\ncluster_slots_ok:" + served
                + "\r\ncluster_slots_pfail:0\r\ncluster_slots_fail:" + (SlotHash.SLOT_COUNT - served)
                + "\r\ncluster_known_nodes:"
                + topology.shards().stream().mapToInt(List::size).sum()
                + "\r\ncluster_size:" + uplinks.size() + "\r\n";
    }

    private static String host(Peer member) {
        return member.host().replaceAll("[\\[\\]]", "");
    }

    private static String id(int shard, String member) {
        byte[] digest = new byte[PublicHashes.SHA1_BYTES];
        byte[] name = (shard + "/" + member).getBytes(UTF_8);
        new PublicHashes().sha1(name, 0, name.length, digest);
        return HexFormat.of().formatHex(digest);
    }
}
