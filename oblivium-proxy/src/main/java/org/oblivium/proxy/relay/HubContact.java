package org.oblivium.proxy.relay;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.relay.Message.LeaderTerm;

/** What an uplink knows of one member's hub: the wire to it, and the leader term that it last announced. */
final class HubContact {
    final String name;

    /** It is null while there is no connection. */
    @Nullable
    Wire wire;

    LeaderTerm announced = LeaderTerm.NONE;

    HubContact(String name) {
        this.name = name;
    }

    void send(Message message) {
        requireNonNull(wire).send(message);
    }
}
