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
 * Serves the uplinks of all nodes while this one leads, and its own uplink's errors while nobody does.
 *
 * <p>A <i>reign</i> is the life of one keyspace. When it ends, all sessions are dropped without a word, and their nodes
 * take them to the next. A new reign briefly holds commands back until every node has restored its subscriptions, so
 * that no message is published into the gap. Only the command thread may use a hub.
 */
public final class Hub {
    private static final long GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(300);

    /** A reign's number is its term, and then this many bits that count the reigns in the term. */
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

    /** Copies what hubs keep in a keyspace's tables, for a keyspace that takes its place. */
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

    /** Takes a wire to this node's own uplink, and returns one from it. */
    Wire accept(Wire back) {
        Link link = new Link(back, true);
        link.begin();
        return Wire.local(commandThread, link::receive);
    }

    /** Learns which member this hub belongs to, and returns that member's side of the users. */
    MemberUsers belongTo(Origin origin) {
        self = origin;
        return ownUsers;
    }

    /** Begins a reign. The scheduler must have been given the keyspace that is on these blocks. */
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

    /** Ends any reign. Call it before the scheduler loses its keyspace, or the commands would be given errors. */
    public void resign(String problem) {
        if (leadership != null || !problem.equals(announced.problem())) {
            leadership = null;
            instance.shared().journalUsersIn(null);
            announce(new LeaderTerm(0, problem));
        }
    }

    /** Drops the sessions that are being given errors, before the scheduler gets a keyspace. */
    public void clear() {
        links.forEach(Link::detach);
    }

    /** Takes no more commands in this reign, so that the leadership can pass with none under way. */
    public void retire() {
        retiring = leadership != null;
    }

    /** Undoes {@link #retire}. The commands that were dropped are sent again, since this starts a new reign. */
    public void carryOn() {
        Leadership kept = leadership;
        if (retiring && kept != null) {
            reign(kept.term, kept.blocks, kept.storeDescription);
        }
    }

    /** Call it about ten times a second. */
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
                    greet(hello);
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

        private void greet(Hello hello) {
            Attachment current = attachment;
            if (current != null && leadership != null) {
                current.greeted = true;
                current.send(new Health(outage));
                UserReport users = hello.users();
                // A leader that is handing over commits nothing new. The member reports again to the next.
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
            // What the origin sent on a pipe that it has given up must not run after this.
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
