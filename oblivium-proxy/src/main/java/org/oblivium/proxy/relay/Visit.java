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

/** One attachment of an uplink to this node's hub, with the sessions of its clients. */
final class Visit {
    final Instance instance;
    final Scheduler scheduler;
    final long attachment;
    final Origin origin;

    /** Null while this node only gives errors, for want of a leader. */
    final Receipts.@Nullable Account account;

    /** Whether the uplink has said {@link Message.Hello}, and whether it did so as a member of the group. */
    boolean greeted;

    boolean member;

    private final Wire wire;
    private final boolean local;
    private final Map<Long, Guest> guests = new HashMap<>();
    private boolean resumed;
    private boolean over;

    Visit(
            Instance instance,
            Scheduler scheduler,
            Wire wire,
            boolean local,
            Attach attach,
            Receipts.@Nullable Account account) {
        this.instance = instance;
        this.scheduler = scheduler;
        this.wire = wire;
        this.local = local;
        this.account = account;
        attachment = attach.attachment();
        origin = attach.origin();
    }

    void take(Message message) {
        if (over) {
            return;
        }
        if (message instanceof Request request) {
            requireNonNull(guests.get(request.session())).take(request);
        } else if (message instanceof Settled settled) {
            requireNonNull(guests.get(settled.session())).settle(settled.sequence());
        } else if (message instanceof Open open) {
            guests.put(open.session(), new Guest(this, open));
        } else if (message instanceof End end) {
            requireNonNull(guests.get(end.session())).end();
        } else if (message instanceof Gone gone) {
            Guest guest = requireNonNull(guests.remove(gone.session()));
            guest.drop();
            guest.settle(Long.MAX_VALUE);
        } else if (message instanceof Resumed) {
            resumed = true;
            if (account != null) {
                account.retain(guests.keySet());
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
        if (!over) {
            wire.send(message);
        }
    }

    void end() {
        over = true;
        guests.values().forEach(Guest::drop);
        guests.clear();
    }

    /** The node that the clients connected to, which is what {@code INFO} and {@code SHUTDOWN} mean. */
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
