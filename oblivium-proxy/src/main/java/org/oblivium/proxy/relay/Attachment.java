package org.oblivium.proxy.relay;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Host;
import org.oblivium.proxy.command.Instance;
import org.oblivium.proxy.command.Scheduler;
import org.oblivium.proxy.relay.Message.Attach;
import org.oblivium.proxy.relay.Message.End;
import org.oblivium.proxy.relay.Message.Gone;
import org.oblivium.proxy.relay.Message.Open;
import org.oblivium.proxy.relay.Message.Request;
import org.oblivium.proxy.relay.Message.Resumed;
import org.oblivium.proxy.relay.Message.Settled;
import org.oblivium.proxy.relay.Message.Stop;

/**
 * The hub's side of one uplink's stay, from its {@link Attach} until the leader term ends or the uplink turns away. It
 * holds the sessions of that uplink's clients.
 */
final class Attachment {
    final Instance instance;
    final Scheduler scheduler;
    final long number;
    final Origin origin;

    /** The uplink's receipts. It is null while there is no leader, since no command can write then. */
    final Receipts.@Nullable OfOrigin receipts;

    /** Whether the uplink has said {@link Message.Hello}, and whether it did so as a member of the group. */
    boolean greeted;

    boolean member;

    private final Wire wire;
    private final boolean local;
    private final Map<Long, ForwardedSession> sessions = new HashMap<>();
    private boolean resumed;
    private boolean ended;

    Attachment(
            Instance instance,
            Scheduler scheduler,
            Wire wire,
            boolean local,
            Attach attach,
            Receipts.@Nullable OfOrigin receipts) {
        this.instance = instance;
        this.scheduler = scheduler;
        this.wire = wire;
        this.local = local;
        this.receipts = receipts;
        number = attach.attachment();
        origin = attach.origin();
    }

    void take(Message message) {
        if (ended) {
            return;
        }
        if (message instanceof Request request) {
            requireNonNull(sessions.get(request.session())).take(request);
        } else if (message instanceof Settled settled) {
            requireNonNull(sessions.get(settled.session())).settle(settled.sequence());
        } else if (message instanceof Open open) {
            sessions.put(open.session(), new ForwardedSession(this, open));
        } else if (message instanceof End end) {
            requireNonNull(sessions.get(end.session())).end();
        } else if (message instanceof Gone gone) {
            ForwardedSession session = requireNonNull(sessions.remove(gone.session()));
            session.drop();
            session.settle(Long.MAX_VALUE);
        } else if (message instanceof Resumed) {
            resumed = true;
            if (receipts != null) {
                receipts.retain(sessions.keySet());
            }
        }
    }

    boolean resumed() {
        return resumed;
    }

    boolean local() {
        return local;
    }

    void send(Message message) {
        if (!ended) {
            wire.send(message);
        }
    }

    void end() {
        ended = true;
        sessions.values().forEach(ForwardedSession::drop);
        sessions.clear();
    }

    /**
     * Describes the node that the clients connected to, since that is the node which {@code INFO} and {@code SHUTDOWN}
     * refer to.
     */
    Host host(Host own) {
        return local
                ? own
                : new Host() {
                    @Override
                    public int port() {
                        return origin.port();
                    }

                    @Override
                    public long pid() {
                        return origin.pid();
                    }

                    @Override
                    public boolean loopbackOnly() {
                        return own.loopbackOnly();
                    }

                    @Override
                    public Map<String, String> settings() {
                        return own.settings();
                    }

                    @Override
                    public Map<String, String> status() {
                        Map<String, String> status = new LinkedHashMap<>(own.status());
                        status.put("raft_role", origin.role());
                        status.put("raft_node", origin.node());
                        return status;
                    }

                    @Override
                    public void shutDown() {
                        send(new Stop());
                    }
                };
    }
}
