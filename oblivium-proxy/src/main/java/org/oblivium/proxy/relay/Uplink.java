package org.oblivium.proxy.relay;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Connection;
import org.oblivium.proxy.command.Service;
import org.oblivium.proxy.relay.Message.Answer;
import org.oblivium.proxy.relay.Message.Attach;
import org.oblivium.proxy.relay.Message.Attached;
import org.oblivium.proxy.relay.Message.Close;
import org.oblivium.proxy.relay.Message.Detach;
import org.oblivium.proxy.relay.Message.Gone;
import org.oblivium.proxy.relay.Message.Health;
import org.oblivium.proxy.relay.Message.Hello;
import org.oblivium.proxy.relay.Message.LeaderTerm;
import org.oblivium.proxy.relay.Message.Push;
import org.oblivium.proxy.relay.Message.RereadUsers;
import org.oblivium.proxy.relay.Message.Resumed;
import org.oblivium.proxy.relay.Message.SaveUsers;
import org.oblivium.proxy.relay.Message.Share;
import org.oblivium.proxy.relay.Message.Stop;
import org.oblivium.proxy.relay.Message.UsersDiffer;
import org.oblivium.raft.Peer;
import org.oblivium.raft.Pipe;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries this node's clients to whichever node leads a group, this one included.
 *
 * <p>It keeps a pipe open to every member, and attaches to the one that announces the highest reign. Between two leaders
 * commands wait. If that lasts, they go to this node's own hub, where {@code AUTH} and {@code INFO} still work and all
 * that needs data is an error. Only the command thread may use an uplink.
 */
public final class Uplink implements Service {
    /** With the 1.2 s in which a leader's silence is noticed, this keeps the wait for an error under 5 s. */
    private static final long PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(2500);

    private static final long REDIAL_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final Logger LOG = LoggerFactory.getLogger(Uplink.class);

    /** The node around the uplink. */
    public interface Owner {
        /** A leader serves, with this description of the store. */
        void attached(byte[] storeDescription);

        /** See {@link org.oblivium.proxy.command.SharedChanges}. */
        void share(byte[][] words);

        void shutDown();

        boolean needsPassword();

        int mostClients();
    }

    /** Opens a pipe to a peer's hub. */
    @FunctionalInterface
    public interface Dialler {
        Pipe dial(Peer peer, Pipe.Listener listener);
    }

    private final Executor commandThread;
    private final Executor departures;
    private final Dialler dialler;
    private final Origin origin;
    private final Owner owner;
    private final long pipelineBytes;
    private final Map<Peer, Contact> contacts = new LinkedHashMap<>();
    private final Map<Long, Relay> relays = new LinkedHashMap<>();
    private @Nullable Contact home;
    private @Nullable Contact chosen;
    private long chosenReign;
    private long attempts;
    private long attachment;
    private long lastRelay;
    private long waitingBytes;
    private long leaderlessSince = System.nanoTime() - PATIENCE_NANOS;
    private volatile boolean led;
    private volatile boolean leaderInOutage;

    /** Null on a router. */
    private @Nullable MemberUsers users;

    private static final class Contact {
        final String name;

        @Nullable
        Pipe pipe;

        @Nullable
        Wire wire;

        LeaderTerm reign = new LeaderTerm(0, "");
        long nextDial = System.nanoTime();
        String problem = "";
        boolean met;

        Contact(String name) {
            this.name = name;
        }
    }

    /**
     * @param departures runs on the command thread too, when what has been gathered for other nodes is to leave
     * @param pipelineBytes bounds the commands that wait for an answer
     */
    public Uplink(
            Executor commandThread,
            Executor departures,
            Dialler dialler,
            Origin origin,
            Owner owner,
            long pipelineBytes) {
        this.commandThread = commandThread;
        this.dialler = dialler;
        this.departures = departures;
        this.origin = origin;
        this.owner = owner;
        this.pipelineBytes = pipelineBytes;
    }

    /** Joins the hub of a node that is itself a member. */
    public void joinHome(Hub hub) {
        Contact contact = new Contact(origin.node());
        contact.wire = hub.accept(Wire.local(commandThread, messages -> receive(contact, messages)));
        home = contact;
        users = hub.belongTo(origin);
    }

    /** Whether a leader serves this node's clients. Any thread may ask. */
    public boolean led() {
        return led;
    }

    /** Whether a leader serves, and has not said that its store is down. Any thread may ask. */
    public boolean ready() {
        return led && !leaderInOutage;
    }

    /** Why no leader serves. */
    public String outage() {
        return "CLUSTERDOWN "
                + everyone()
                        .map(contact -> contact.reign.problem())
                        .filter(problem -> !problem.isEmpty())
                        .findFirst()
                        .map(problem -> "the leader cannot serve: " + problem)
                        .orElse("The cluster is down");
    }

    /** Keeps pipes to these other members, and does what is due by the clock. Call it about ten times a second. */
    public void tick(Collection<Peer> members) {
        for (Peer peer : List.copyOf(contacts.keySet())) {
            Contact contact = requireNonNull(contacts.get(peer));
            if (contact != chosen && !members.contains(peer)) {
                contacts.remove(peer);
                contact.met = false;
                Optional.ofNullable(contact.pipe).ifPresent(pipe -> pipe.close("has left"));
            }
        }
        members.forEach(peer -> dial(peer, contacts.computeIfAbsent(peer, unused -> new Contact(peer.id()))));
        choose();
        if (home == null && !led && outOfPatience()) {
            for (Relay relay : List.copyOf(relays.values())) {
                relay.fail(outage());
                relay.flush();
            }
        }
        if (attachment != 0) {
            relays.values().forEach(Relay::report);
        }
    }

    private void dial(Peer peer, Contact contact) {
        if (contact.pipe != null || System.nanoTime() - contact.nextDial < 0) {
            return;
        }
        contact.pipe = dialler.dial(
                peer, Wire.listener(commandThread, messages -> receive(contact, messages), (cause, mismatched) -> {
                    if (!cause.equals(contact.problem) && (contact.met || mismatched)) {
                        LOG.warn("node {} {}", contact.name, cause);
                        contact.problem = cause;
                    }
                    contact.pipe = null;
                    contact.wire = null;
                    contact.met = false;
                    contact.reign = new LeaderTerm(0, "");
                    contact.nextDial = System.nanoTime() + REDIAL_NANOS;
                    choose();
                }));
        contact.wire = Wire.over(departures, contact.pipe);
    }

    private Stream<Contact> everyone() {
        return Stream.concat(Stream.ofNullable(home), contacts.values().stream());
    }

    private boolean outOfPatience() {
        return System.nanoTime() - leaderlessSince >= PATIENCE_NANOS;
    }

    private void choose() {
        Contact best = everyone()
                .filter(contact -> contact.reign.number() > 0)
                .max(Comparator.comparingLong(contact -> contact.reign.number()))
                .orElse(null);
        if (led && (best != chosen || best == null || best.reign.number() != chosenReign)) {
            led = false;
            leaderlessSince = System.nanoTime();
        }
        best = best == null && outOfPatience() ? home : best;
        if (best == chosen && (best == null || best.reign.number() == chosenReign)) {
            return;
        }
        if (chosen != null && chosen.wire != null) {
            chosen.wire.send(new Detach());
        }
        chosen = best;
        attachment = 0;
        if (best != null) {
            chosenReign = best.reign.number();
            requireNonNull(best.wire).send(new Attach(chosenReign, ++attempts, origin));
        }
    }

    private void receive(Contact from, List<Message> messages) {
        Set<Relay> touched = new LinkedHashSet<>();
        for (Message message : messages) {
            if (message instanceof LeaderTerm reign) {
                hear(from, reign);
            } else if (from == chosen) {
                receiveFromLeader(message, touched);
            }
        }
        touched.forEach(Relay::flush);
    }

    private void receiveFromLeader(Message message, Set<Relay> touched) {
        if (message instanceof Attached attached && attached.attachment() == attempts) {
            resume(attached);
        } else if (message instanceof Share share) {
            if (users != null) {
                users.heard(share.words());
            }
            owner.share(share.words());
        } else if (attachment != 0) {
            deliver(message, touched);
        }
    }

    private void hear(Contact from, LeaderTerm reign) {
        if (!from.problem.isEmpty()) {
            LOG.info("node {} is back", from.name);
        }
        from.problem = "";
        from.met = true;
        from.reign = reign;
        // Any announcement ends the hub's visits, a repeated "no reign" too.
        chosenReign = from == chosen ? -1 : chosenReign;
        choose();
    }

    private void resume(Attached attached) {
        attachment = attached.attachment();
        leaderInOutage = false;
        led = chosenReign != 0;
        if (led) {
            greet();
            owner.attached(attached.storeDescription());
        }
        relays.values().forEach(Relay::open);
        send(new Resumed());
        relays.values().forEach(Relay::sendAgain);
    }

    private void greet() {
        send(new Hello(users == null ? null : users.report()));
    }

    private void tendUsers(Message message, MemberUsers own) {
        if (message instanceof UsersDiffer differ) {
            own.differ(differ.names());
        } else if (message instanceof RereadUsers) {
            own.reread();
            greet();
        } else if (message instanceof SaveUsers save && own.save(save.number(), save.text())) {
            greet();
        }
    }

    private void deliver(Message message, Set<Relay> touched) {
        if (message instanceof Answer answer) {
            with(answer.session(), relay -> {
                relay.take(answer);
                touched.add(relay);
            });
        } else if (message instanceof Push push) {
            with(push.session(), relay -> {
                relay.client.send(push.reply(), push.protocol());
                touched.add(relay);
            });
        } else if (message instanceof Close close) {
            with(close.session(), relay -> close(relay, close.atOnce()));
        } else if (message instanceof Stop) {
            owner.shutDown();
        } else if (message instanceof Health health) {
            leaderInOutage = !health.outage().isEmpty();
        } else if (users != null) {
            tendUsers(message, users);
        }
    }

    private void with(long session, Consumer<Relay> action) {
        Relay relay = relays.get(session);
        if (relay != null) {
            action.accept(relay);
        }
    }

    @Override
    public @Nullable Caller admit(Connection connection) {
        return crowded() ? null : open(connection, null);
    }

    /** Whether there is no room for another client. */
    public boolean crowded() {
        return relays.size() >= owner.mostClients();
    }

    /** The name of the node that serves, or the empty string. */
    public String leader() {
        return led && chosen != null ? chosen.name : "";
    }

    /** Opens a session that starts out as the model stands, if there is one. */
    public Relay open(Connection connection, @Nullable Relay model) {
        Relay relay = new Relay(this, ++lastRelay, connection);
        if (model != null) {
            relay.standing().follow(model.standing());
        }
        relays.put(relay.id, relay);
        relay.open();
        return relay;
    }

    /** A wire flushes itself. */
    @Override
    public void flush() {}

    @Override
    public void endAll() {
        List.copyOf(relays.values()).forEach(Relay::end);
    }

    @Override
    public boolean drained() {
        return relays.values().stream().allMatch(Relay::idle);
    }

    void close(Relay relay, boolean atOnce) {
        if (relays.remove(relay.id) != null) {
            relay.discard();
            send(new Gone(relay.id));
            if (atOnce) {
                relay.client.abort();
            } else {
                relay.client.finish();
            }
        }
    }

    /** The attachment in force, or 0. */
    long attachment() {
        return attachment;
    }

    /** Does nothing while there is no attachment. The next one starts from what the relays hold. */
    void send(Message message) {
        if (attachment != 0) {
            requireNonNull(requireNonNull(chosen).wire).send(message);
        }
    }

    void account(long bytes) {
        waitingBytes += bytes;
    }

    boolean full() {
        return waitingBytes > pipelineBytes;
    }

    boolean needsPassword() {
        return owner.needsPassword();
    }
}
