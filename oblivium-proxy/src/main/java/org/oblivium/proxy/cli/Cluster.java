package org.oblivium.proxy.cli;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Failure;
import org.oblivium.proxy.client.Remote;
import org.oblivium.raft.Peer;
import org.oblivium.spi.SettingException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "cluster",
        description = "Shows or changes the members of a group. Any member will do as --proxy.",
        footer = "%nExample: oblivium cluster status --proxy redis://127.0.0.1:6380")
final class Cluster implements Runnable {
    @Override
    public void run() {
        throw new SettingException("cluster needs one of status, add, remove or transfer; see --help");
    }

    @Command(
            name = "status",
            description = "Lists the members, and how far each is behind the leader.",
            footer = "%nExample: oblivium cluster status")
    void status(@Mixin ProxyAddress proxy) {
        try (Remote remote = proxy.connect()) {
            if (print(members(remote)).noneMatch(member -> member.role.equals("leader"))) {
                throw new Failure("this node is in touch with no leader; a majority of the members must be running");
            }
        }
    }

    @Command(
            name = "add",
            description = "Adds a node that is running with an empty state folder, once it has caught up.",
            footer = "%nExample: oblivium cluster add d=10.0.0.4:7380")
    void add(
            @Parameters(paramLabel = "ID=HOST:PORT", description = "The node, as in --peers.") String node,
            @Mixin ProxyAddress proxy) {
        Peer peer = Peer.parse("the node", node);
        try (Remote remote = proxy.connect()) {
            RemoteTask.call(remote, List.of("CLUSTER", "ADD", peer.toString()));
            print(members(remote));
        }
    }

    @Command(
            name = "remove",
            description = "Removes a member, which then stops. A leader hands over first.",
            footer = "%nExample: oblivium cluster remove c")
    void remove(@Parameters(paramLabel = "ID", description = "The member.") String node, @Mixin ProxyAddress proxy) {
        try (Remote remote = proxy.connect()) {
            List<Member> members = members(remote);
            Member leaving = members.stream()
                    .filter(member -> member.node.equals(node))
                    .findFirst()
                    .orElseThrow(() -> new Failure("the group has no member '" + node + "'"));
            if (leaving.role.equals("leader")) {
                RemoteTask.call(remote, List.of("CLUSTER", "TRANSFER", successor(members)));
            }
            RemoteTask.call(remote, List.of("CLUSTER", "REMOVE", node));
            System.out.println("Removed node " + node + ".");
        }
    }

    @Command(
            name = "transfer",
            description = "Makes another member the leader, without an error for any client.",
            footer = "%nExample: oblivium cluster transfer b")
    void transfer(
            @Parameters(
                            paramLabel = "ID",
                            arity = "0..1",
                            description = "The member; by default the one that is least behind.")
                    @Nullable
                    String node,
            @Mixin ProxyAddress proxy) {
        try (Remote remote = proxy.connect()) {
            String successor = node == null ? successor(members(remote)) : node;
            RemoteTask.call(remote, List.of("CLUSTER", "TRANSFER", successor));
            System.out.println("Node " + successor + " leads the group.");
        }
    }

    private record Member(String node, String address, String role, long behind) {}

    private static List<Member> members(Remote remote) {
        return RemoteTask.call(remote, List.of("CLUSTER", "STATUS")).items().stream()
                .map(row -> new Member(
                        row.item(1).text(),
                        row.item(3).text(),
                        row.item(5).text(),
                        row.items().size() > 7 ? row.item(7).number() : -1))
                .toList();
    }

    private static String successor(List<Member> members) {
        return members.stream()
                .filter(member -> member.role.equals("follower"))
                .min(Comparator.comparingLong(Member::behind))
                .orElseThrow(() -> new Failure("no follower is in touch with the leader"))
                .node;
    }

    private static Stream<Member> print(List<Member> members) {
        System.out.printf(Locale.ROOT, "%-12s %-28s %-10s %s%n", "NODE", "ADDRESS", "ROLE", "ENTRIES BEHIND");
        members.forEach(member -> System.out.println(String.format(
                        Locale.ROOT,
                        "%-12s %-28s %-10s %s",
                        member.node,
                        member.address,
                        member.role,
                        member.behind < 0 ? "" : member.behind)
                .stripTrailing()));
        return members.stream();
    }
}
