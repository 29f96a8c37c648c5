package org.oblivium.raft;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.ratis.protocol.RaftPeer;
import org.oblivium.spi.SettingException;

/** A node of a deployment, and where the others reach it. */
public record Peer(String id, String host, int port) {
    private static final Pattern FORM =
            Pattern.compile("([\\w.-]{1,64})=([\\w.-]{1,253}|\\[[\\p{XDigit}:.]+]):(\\d{1,5})");

    /** Reads {@code ID=HOST:PORT}. Any other text gets a {@link SettingException} that names {@code setting}. */
    public static Peer parse(String setting, String text) {
        Matcher parts = FORM.matcher(text.strip());
        int port = parts.matches() ? Integer.parseInt(parts.group(3)) : 0;
        if (port < 1 || port > 65_535) {
            throw new SettingException(setting + " must have the form ID=HOST:PORT, not '" + text + "'");
        }
        return new Peer(parts.group(1), parts.group(2), port);
    }

    static Peer of(RaftPeer peer) {
        return parse("a peer", peer.getId() + "=" + peer.getAddress());
    }

    public String address() {
        return host + ":" + port;
    }

    RaftPeer toRatis() {
        return RaftPeer.newBuilder().setId(id).setAddress(address()).build();
    }

    @Override
    public String toString() {
        return id + "=" + address();
    }
}
