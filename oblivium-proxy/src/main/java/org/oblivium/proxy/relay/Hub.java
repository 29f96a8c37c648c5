package org.oblivium.proxy.relay;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Instance;
import org.oblivium.proxy.command.Scheduler;
import org.oblivium.proxy.relay.Message.Attach;
import org.oblivium.proxy.relay.Message.Attached;
import org.oblivium.proxy.relay.Message.Detach;
import org.oblivium.proxy.relay.Message.Health;
import org.oblivium.proxy.relay.Message.Hello;
import org.oblivium.proxy.relay.Message.LeaderTerm;
import org.oblivium.proxy.relay.Message.Open;
import org.oblivium.proxy.relay.Message.Resumed;
import org.oblivium.proxy.relay.Message.Share;
import org.oblivium.raft.Pipe;
import org.oblivium.round.BlockService;
import org.oblivium.spi.Tables;

/**
 * Runs the commands that uplinks forward. While this node leads, its hub serves the uplinks of all nodes. While no node
 * leads, it serves its own node's uplink, mostly with errors.
 *
 * <p>A <i>leader term</i> lasts as long as this node serves one keyspace, so one Raft term can hold several. When it
 * ends, all sessions are dropped without a reply, and their nodes open them again in the next. A new leader term holds
 * commands back for a short grace period, until every node has restored its subscriptions, so that no subscriber misses
 * a message. Only the command thread may use a hub.
 */
public final class Hub {
    private static final long GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(300);

    /** A leader term's number is the Raft term, followed by this many bits that count the leader terms within it. */
    private static final int RESTART_BITS = 24;

    private final Executor commandThread;
    private final Instance instance;
    private final Scheduler scheduler;
    private final LongSupplier nanoClock;
    private final Set<Link> links = new LinkedHashSet<>();
    private final Deque<Runnable> held = new ArrayDeque<>();
    private LeaderTerm announced = LeaderTerm.NONE;
    private long lastTermNumber;
    private @Nullable Leadership leadership;
    private boolean inGrace;
    private long graceEnds;
    private boolean retiring;
    private final MemberUsers ownUsers;
    private Origin self = new Origin(0, "", "", 0, 0);
    private String outage = "";

    /** What exists only during a leader term. */
    private record Leadership(
            long term, BlockService blocks, Receipts receipts, LeaderUsers users, byte[] storeDescription) {}

    public Hub(Executor commandThread, Instance instance, Scheduler scheduler) {
        this(commandThread, instance, scheduler, System::nanoTime);
    }

    /** A hub whose time-outs follow {@code nanoClock}, which must never run backwards. */
    Hub(Executor commandThread, Instance instance, Scheduler scheduler, LongSupplier nanoClock) {
        this.nanoClock = nanoClock;
        this.commandThread = commandThread;
        this.instance = instance;
        this.scheduler = scheduler;
        ownUsers = new MemberUsers(instance);
        instance.shared()
                .listen(words -> attachments()
                        .filter(attachment -> !attachment.local())
                        .forEach(attachment -> attachment.send(new Share(words))));
    }

    /** The name under which a group's hubs are served. */
    public static String service(String group) {
        return "relay/" + group;
    }

    /** Copies the relay's tables (receipts, users and the clock) to the tables of a keyspace that replaces this one. */
    public static void carry(Tables from, Tables to) {
        Stream.of(Receipts.ORIGINS, Receipts.ANSWERS, UserRecord.TABLE)
                .forEach(name -> from.bytes(name).copyTo(to.bytes(name)));
        to.longs(GroupClock.TABLE).set(0, from.longs(GroupClock.TABLE).get(0));
    }

    /** Takes a pipe from another node. Any thread may call it. */
    public Pipe.Listener accept(Pipe pipe) {
        Link link = new Link(Wire.over(commandThread, pipe), false);
        commandThread.execute(link::begin);
        return Wire.listener(commandThread, link::receive, (cause, mismatched) -> {
            link.detach();
            links.remove(link);
        });
    }

    /**
     * Takes the wire that leads to this node's own uplink, and returns the wire on which that uplink sends to this hub.
     */
    Wire accept(Wire back) {
        Link link = new Link(back, true);
        link.begin();
        return Wire.local(commandThread, link::receive);
    }

    /** Tells the hub which member it belongs to, and returns the users that this member's own settings describe. */
    MemberUsers belongTo(Origin origin) {
        self = origin;
        return ownUsers;
    }

    /** Begins a leader term. The scheduler must already have been given the keyspace that is on these blocks. */
    public void reign(long term, BlockService blocks, byte[] storeDescription) {
        LeaderUsers users = new LeaderUsers(
                instance,
                blocks,
                self,
                ownUsers,
                () -> attachments()
                        .filter(attachment -> attachment.member && !attachment.local())
                        .toList());
        instance.shared().journalUsersIn(users);
        leadership = new Leadership(term, blocks, new Receipts(blocks.tables(), nanoClock), users, storeDescription);
        outage = "";
        lastTermNumber = Math.max(lastTermNumber + 1, term << RESTART_BITS);
        announce(new LeaderTerm(lastTermNumber, ""));
        inGrace = true;
        graceEnds = nanoClock.getAsLong() + GRACE_NANOS;
    }

    /**
     * Ends any leader term. Call it before the scheduler loses its keyspace, or waiting commands would get errors
     * instead of being sent to the next leader.
     */
    public void resign(String problem) {
        if (leadership != null || !problem.equals(announced.problem())) {
            leadership = null;
            instance.shared().journalUsersIn(null);
            announce(new LeaderTerm(0, problem));
        }
    }

    /**
     * Drops all forwarded sessions. Call it before the scheduler gets a keyspace, so that sessions opened without a
     * leader, which have no receipts, cannot use that keyspace.
     */
    public void clear() {
        links.forEach(Link::detach);
    }

    /** Takes no more commands in this leader term, so that the leadership can be transferred with none under way. */
    public void retire() {
        retiring = leadership != null;
    }

    /** Undoes {@link #retire}. It begins a new leader term, so the uplinks send the ignored commands again. */
    public void carryOn() {
        Leadership kept = leadership;
        if (retiring && kept != null) {
            reign(kept.term, kept.blocks, kept.storeDescription);
        }
    }

    /** Expires old receipts, reports outages, and ends the grace period. Call it about ten times a second. */
    public void tick() {
        if (leadership != null) {
            attachments()
                    .map(attachment -> attachment.receipts)
                    .filter(Objects::nonNull)
                    .forEach(Receipts.OfOrigin::seen);
            leadership.receipts.forgetAbsent();
            if (!outage.equals(instance.outage())) {
                outage = instance.outage();
                attachments()
                        .filter(attachment -> attachment.greeted)
                        .forEach(attachment -> attachment.send(new Health(outage)));
            }
        }
        endGrace();
    }

    private void announce(LeaderTerm next) {
        clear();
        held.clear();
        inGrace = false;
        retiring = false;
        announced = next;
        links.forEach(link -> link.wire.send(next));
    }

    private void endGrace() {
        if (inGrace
                && (nanoClock.getAsLong() - graceEnds > 0
                        || links.stream().allMatch(link -> link.attachment != null && link.attachment.resumed()))) {
            inGrace = false;
            while (!held.isEmpty()) {
                held.remove().run();
            }
        }
    }

    private Stream<Attachment> attachments() {
        return links.stream().map(link -> link.attachment).filter(Objects::nonNull);
    }

    /** The connection from one uplink, which outlasts its attachments. */
    private final class Link {
        final Wire wire;
        private final boolean local;

        @Nullable
        Attachment attachment;

        Link(Wire wire, boolean local) {
            this.wire = wire;
            this.local = local;
        }

        void begin() {
            links.add(this);
            wire.send(announced);
        }

        void receive(List<Message> messages) {
            for (Message message : messages) {
                Attachment current = attachment;
                if (message instanceof Attach attach) {
                    attach(attach);
                } else if (message instanceof Detach) {
                    detach();
                } else if (message instanceof Hello hello) {
                    takeHello(hello);
                } else if (current != null && !retiring) {
                    if (inGrace && !(message instanceof Open || message instanceof Resumed)) {
                        held.add(() -> current.take(message));
                    } else {
                        current.take(message);
                    }
                }
            }
            endGrace();
            scheduler.flush();
        }

        private void takeHello(Hello hello) {
            Attachment current = attachment;
            if (current != null && leadership != null) {
                current.greeted = true;
                current.send(new Health(outage));
                UserReport users = hello.users();
                // A leader that is handing over must commit nothing new. The member will report its users to the next
                // leader.
                if (users != null && !retiring) {
                    current.member = true;
                    leadership.users.report(current, local ? ownUsers.report() : users);
                }
            }
        }

        private void attach(Attach attach) {
            detach();
            Leadership served = leadership;
            long origin = attach.origin().incarnation();
            if (attach.leaderTerm() != announced.number()
                    || attachments()
                            .anyMatch(other ->
                                    other.origin.incarnation() == origin && other.number > attach.attachment())) {
                return;
            }
            // Commands that the same uplink sent on an older pipe must not run after this, or they could run twice.
            links.stream()
                    .filter(link -> link.attachment != null && link.attachment.origin.incarnation() == origin)
                    .forEach(Link::detach);
            Attachment begun = new Attachment(
                    instance,
                    scheduler,
                    wire,
                    local,
                    attach,
                    served == null ? null : served.receipts.of(origin, attach.attachment()));
            attachment = begun;
            if (served == null) {
                begun.send(new Attached(attach.attachment(), new byte[0]));
                return;
            }
            if (!local) {
                instance.shared().all().forEach(words -> begun.send(new Share(words)));
            }
            served.blocks.afterCommit(() -> begun.send(new Attached(attach.attachment(), served.storeDescription)));
        }

        void detach() {
            Attachment ended = attachment;
            attachment = null;
            if (ended != null) {
                ended.end();
            }
        }
    }
}
