package org.oblivium.proxy.config;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.oblivium.raft.Group;
import org.oblivium.raft.Peer;
import org.oblivium.spi.SettingException;

/** Reads the {@code peers} setting. */
final class Peers {
    private Peers() {}

    static List<Peer> read(String text, String self, boolean inTopology) {
        String setting = Option.PEERS.word();
        if (text.isBlank()) {
            if (self.isEmpty() == inTopology) {
                throw new SettingException(
                        inTopology
                                ? "node-id must name this node in the topology file"
                                : "node-id needs peers or a topology");
            }
            return List.of();
        } else if (inTopology) {
            throw new SettingException("peers and topology must not both be given");
        }
        List<Peer> peers = Arrays.stream(text.split(","))
                .map(each -> Peer.parse("each of " + setting, each))
                .toList();
        if (peers.size() > Group.MOST_MEMBERS
                || peers.stream().map(Peer::id).distinct().count() < peers.size()
                || peers.stream().map(Peer::address).distinct().count() < peers.size()) {
            throw new SettingException(
                    "peers must be at most " + Group.MOST_MEMBERS + ", with different names and addresses");
        }
        if (peers.stream().noneMatch(peer -> peer.id().equals(self))) {
            throw new SettingException(
                    "node-id must be one of " + peers.stream().map(Peer::id).collect(Collectors.joining(", ")));
        }
        return peers;
    }
}
