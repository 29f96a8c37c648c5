package org.oblivium.proxy.relay;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Instance;
import org.oblivium.proxy.command.Scheduler;
import org.oblivium.proxy.relay.Message.Attach;
import org.oblivium.proxy.relay.Message.Attached;
import org.oblivium.proxy.relay.Message.Detach;
import org.oblivium.proxy.relay.Message.Health;
import org.oblivium.proxy.relay.Message.Hello;
import org.oblivium.proxy.relay.Message.Open;
import org.oblivium.proxy.relay.Message.Reign;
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
    private static final int REIGN_BITS = 24;

    private final Executor commandThread;
    private final Instance instance;
    private final Scheduler scheduler;
    private final Set<Line> lines = new LinkedHashSet<>();
    private final Deque<Runnable> held = new ArrayDeque<>();
    private Reign reign = new Reign(0, "");
    private long lastReign;
    private @Nullable Realm realm;
    private boolean inGrace;
    private long graceEnds;
    private boolean retiring;
    private final MemberUsers ownUsers;
    private Origin self = new Origin(0, "", "", 0, 0);
    private String outage = "";

    private record Realm(long term, BlockService blocks, Receipts receipts, LeaderUsers users, byte[] charter) {}

    public Hub(Executor commandThread, Instance instance, Scheduler scheduler) {
        this.commandThread = commandThread;
        this.instance = instance;
        this.scheduler = scheduler;
        ownUsers = new MemberUsers(instance);
        instance.shared()
                .listen(words ->
                        visits().filter(visit -> !visit.local()).forEach(visit -> visit.send(new Share(words))));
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
        Line line = new Line(Wire.over(commandThread, pipe), false);
        commandThread.execute(line::begin);
        return Wire.listener(commandThread, line::receive, (cause, mismatched) -> {
            line.endVisit();
            lines.remove(line);
        });
    }

    /** Takes a wire to this node's own uplink, and returns one from it. */
    Wire accept(Wire back) {
        Line line = new Line(back, true);
        line.begin();
        return Wire.local(commandThread, line::receive);
    }

    /** Learns which member this hub belongs to, and returns that member's side of the users. */
    MemberUsers belongTo(Origin origin) {
        self = origin;
        return ownUsers;
    }

    /** Begins a reign. The scheduler must have been given the keyspace that is on these blocks. */
    public void reign(long term, BlockService blocks, byte[] charter) {
        LeaderUsers users = new LeaderUsers(
                instance,
                blocks,
                self,
                ownUsers,
                () -> visits().filter(visit -> visit.member && !visit.local()).toList());
        instance.shared().journalUsersIn(users);
        realm = new Realm(term, blocks, new Receipts(blocks.tables()), users, charter);
        outage = "";
        lastReign = Math.max(lastReign + 1, term << REIGN_BITS);
        announce(new Reign(lastReign, ""));
        inGrace = true;
        graceEnds = System.nanoTime() + GRACE_NANOS;
    }

    /** Ends any reign. Call it before the scheduler loses its keyspace, or the commands would be given errors. */
    public void resign(String trouble) {
        if (realm != null || !trouble.equals(reign.trouble())) {
            realm = null;
            instance.shared().journalUsersIn(null);
            announce(new Reign(0, trouble));
        }
    }

    /** Drops the sessions that are being given errors, before the scheduler gets a keyspace. */
    public void clear() {
        lines.forEach(Line::endVisit);
    }

    /** Takes no more commands in this reign, so that the leadership can pass with none under way. */
    public void retire() {
        retiring = realm != null;
    }

    /** Undoes {@link #retire}. The commands that were dropped are sent again, since this starts a new reign. */
    public void carryOn() {
        Realm kept = realm;
        if (retiring && kept != null) {
            reign(kept.term, kept.blocks, kept.charter);
        }
    }

    /** Call it about ten times a second. */
    public void tick() {
        if (realm != null) {
            visits().map(visit -> visit.account).filter(Objects::nonNull).forEach(Receipts.Account::seen);
            realm.receipts.forgetAbsent();
            if (!outage.equals(instance.outage())) {
                outage = instance.outage();
                visits().filter(visit -> visit.greeted).forEach(visit -> visit.send(new Health(outage)));
            }
        }
        endGrace();
    }

    private void announce(Reign next) {
        clear();
        held.clear();
        inGrace = false;
        retiring = false;
        reign = next;
        lines.forEach(line -> line.wire.send(next));
    }

    private void endGrace() {
        if (inGrace
                && (System.nanoTime() - graceEnds > 0
                        || lines.stream().allMatch(line -> line.visit != null && line.visit.resumed()))) {
            inGrace = false;
            while (!held.isEmpty()) {
                held.remove().run();
            }
        }
    }

    private Stream<Visit> visits() {
        return lines.stream().map(line -> line.visit).filter(Objects::nonNull);
    }

    private final class Line {
        final Wire wire;
        private final boolean local;

        @Nullable
        Visit visit;

        Line(Wire wire, boolean local) {
            this.wire = wire;
            this.local = local;
        }

        void begin() {
            lines.add(this);
            wire.send(reign);
        }

        void receive(List<Message> messages) {
            for (Message message : messages) {
                Visit current = visit;
                if (message instanceof Attach attach) {
                    attach(attach);
                } else if (message instanceof Detach) {
                    endVisit();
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
            Visit current = visit;
            if (current != null && realm != null) {
                current.greeted = true;
                current.send(new Health(outage));
                UserReport users = hello.users();
                // A leader that is handing over commits nothing new. The member reports again to the next.
                if (users != null && !retiring) {
                    current.member = true;
                    realm.users.report(current, local ? ownUsers.report() : users);
                }
            }
        }

        private void attach(Attach attach) {
            endVisit();
            Realm served = realm;
            long origin = attach.origin().incarnation();
            if (attach.reign() != reign.number()
                    || visits().anyMatch(other ->
                            other.origin.incarnation() == origin && other.attachment > attach.attachment())) {
                return;
            }
            // What the origin sent on a pipe that it has given up must not run after this.
            lines.stream()
                    .filter(line -> line.visit != null && line.visit.origin.incarnation() == origin)
                    .forEach(Line::endVisit);
            Visit begun = new Visit(
                    instance,
                    scheduler,
                    wire,
                    local,
                    attach,
                    served == null ? null : served.receipts.of(origin, attach.attachment()));
            visit = begun;
            if (served == null) {
                begun.send(new Attached(attach.attachment(), new byte[0]));
                return;
            }
            if (!local) {
                instance.shared().all().forEach(words -> begun.send(new Share(words)));
            }
            served.blocks.afterCommit(() -> begun.send(new Attached(attach.attachment(), served.charter)));
        }

        void endVisit() {
            Visit ended = visit;
            visit = null;
            if (ended != null) {
                ended.end();
            }
        }
    }
}
