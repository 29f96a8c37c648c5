package org.oblivium.raft;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Failure;
import org.oblivium.io.Packer;
import org.oblivium.io.Unpacker;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings a node into its group, and notices when the node has been removed.
 *
 * <p>A node with an empty disk cannot know whether it is new or has forgotten its votes and its log. If it simply
 * started under its old name, it could help to elect a leader that lacks acknowledged commits. So it first asks its
 * peers. If the group has begun, the leader removes the old name, and adds the node again once it has caught up. Only if
 * all peers have nothing, and the store is unused, is a new group founded: a silent peer may hold the state of a store
 * that a migration has moved out of sight.
 */
public final class Enrolment implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Enrolment.class);
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);
    private static final int PAUSES_WITHOUT_LEADER = 10;
    private static final Duration QUERY_TIMEOUT = Duration.ofSeconds(10);

    /**
     * How long a change of members is waited for. If catching up takes longer, the leader carries on with it, and this
     * node asks again.
     */
    private static final Duration CHANGE_TIMEOUT = Duration.ofSeconds(60);

    /** What the enrolment needs from the rest of the node. */
    public interface Owner {
        /** Whether this node has the data of a single node, from which the group is to grow. */
        boolean hasLoneJournal();

        /** Whether no group has written to the store. It may block. */
        boolean storeIsUnused();

        /** See {@link KeyRing#export}. */
        byte[] exportKeys();

        /** Takes the group's former master keys, with which old entries and snapshots may be sealed. */
        void importKeys(byte[] exported);

        void removed();

        void failed(RuntimeException failure);
    }

    private enum Request {
        LOOK,
        FORGET_ME,
        ADMIT_ME
    }

    private record Answer(
            Peer from, boolean begun, boolean leads, List<String> members, List<String> founders, byte[] keys) {}

    private final Group group;
    private final Pipes pipes;
    private final List<Peer> peers;
    private final Owner owner;
    private final Thread thread = new Thread(this::run, "oblivium-enrolment");

    /** The nodes that this node, while it leads, admits without an operator's {@code cluster add}. */
    private final Set<String> expected = ConcurrentHashMap.newKeySet();

    private final Set<String> logged = new HashSet<>();
    private volatile boolean running = true;
    private volatile boolean enrolled;
    private int pausesWithoutLeader;

    /** Starts the enrolment on a thread of its own. {@code peers} includes this node. */
    public Enrolment(Group group, Pipes pipes, List<Peer> peers, Owner owner) {
        this.group = group;
        this.pipes = pipes;
        this.peers = peers;
        this.owner = owner;
        if (owner.hasLoneJournal()) {
            peers.forEach(peer -> expected.add(peer.toString()));
            if (!group.begun()) {
                group.start(List.of(group.self()));
            }
        }
        pipes.answer(service(), this::answer);
        thread.setDaemon(true);
        thread.start();
    }

    /** Whether this node has become a voting member. */
    public boolean enrolled() {
        return enrolled;
    }

    private String service() {
        return "enrolment/" + group.name();
    }

    private void run() {
        try {
            while (running) {
                if (group.votes() || group.closed()) {
                    enrolled = true;
                    checkStillMember();
                } else {
                    join();
                }
                LockSupport.parkNanos(PAUSE_NANOS);
            }
        } catch (RuntimeException failure) {
            if (running) {
                owner.failed(failure);
            }
        }
    }

    private void checkStillMember() {
        pausesWithoutLeader = group.status().leader().isEmpty() ? pausesWithoutLeader + 1 : 0;
        boolean closed = group.closed();
        if (!closed && pausesWithoutLeader % PAUSES_WITHOUT_LEADER < PAUSES_WITHOUT_LEADER - 1) {
            return;
        }
        if (askAllPeers().stream()
                        .anyMatch(answer -> answer.leads
                                && !answer.members.contains(group.self().id()))
                && running) {
            running = false;
            group.stop(true);
            owner.removed();
        } else if (closed) {
            throw new Failure(
                    "Raft has stopped on this node; if it does so again, empty the state folder and let it rejoin");
        }
    }

    private void join() {
        List<Answer> answers = askAllPeers();
        if (!running) {
            return;
        }
        Answer leader = answers.stream().filter(Answer::leads).findFirst().orElse(null);
        if (leader == null) {
            foundGroup(answers);
        } else if (group.exists()) {
            if (!leader.members.contains(group.self().id())) {
                ask(leader.from, Request.ADMIT_ME)
                        .exceptionally(this::logFailure)
                        .join();
            }
        } else if (leader.members.contains(group.self().id())) {
            ask(leader.from, Request.FORGET_ME).exceptionally(this::logFailure).join();
        } else {
            owner.importKeys(leader.keys);
            group.start(List.of());
            logOnce("catching up with the group, which node " + leader.from.id() + " leads");
        }
    }

    private void foundGroup(List<Answer> answers) {
        if (group.begun() || answers.stream().anyMatch(Answer::begun)) {
            return;
        }
        answers.stream()
                .filter(answer -> !answer.founders.equals(founders()))
                .forEach(answer -> logOnce(
                        "node " + answer.from.id() + " lists other peers: " + String.join(",", answer.founders)));
        if (1
                        + answers.stream()
                                .filter(answer -> answer.founders.equals(founders()))
                                .count()
                < peers.size()) {
            return;
        }
        if (owner.storeIsUnused()) {
            group.start(peers);
        } else {
            logOnce("the store is in use, so this node waits for a peer that has the group's state");
        }
    }

    private List<String> founders() {
        return peers.stream().map(Peer::toString).sorted().toList();
    }

    /**
     * Asks all other nodes for their view of the group. It throws a {@link Failure} if this node is new and most of
     * them have another master key.
     */
    private List<Answer> askAllPeers() {
        List<Peer> others = Stream.concat(peers.stream(), group.members().stream())
                .distinct()
                .filter(peer -> !peer.id().equals(group.self().id()))
                .toList();
        List<Answer> answers = new ArrayList<>();
        List<String> wrongKeys = new ArrayList<>();
        for (CompletableFuture<@Nullable Answer> asked :
                others.stream().map(peer -> ask(peer, Request.LOOK)).toList()) {
            try {
                answers.add(requireNonNull(asked.join()));
            } catch (CompletionException e) {
                String reason = Failure.reason(e);
                if (e.getCause() instanceof Pipes.WrongMasterKey) {
                    wrongKeys.add(reason);
                } else if (!enrolled) {
                    logOnce("waiting for peers: " + reason);
                }
            }
        }
        if (!group.begun() && wrongKeys.size() > others.size() / 2) {
            throw new Failure(wrongKeys.get(0));
        }
        wrongKeys.forEach(this::logOnce);
        return answers;
    }

    private CompletableFuture<@Nullable Answer> ask(Peer peer, Request request) {
        byte[] question =
                new Packer().text(request.name()).text(group.self().toString()).toBytes();
        Duration timeout = request == Request.LOOK ? QUERY_TIMEOUT : CHANGE_TIMEOUT;
        return pipes.ask(peer, service(), question, timeout).thenApply(bytes -> {
            Unpacker in = new Unpacker(bytes);
            return new Answer(peer, in.flag(), in.flag(), in.list(Unpacker::text), in.list(Unpacker::text), in.bytes());
        });
    }

    private byte[] answer(byte[] question) {
        Unpacker in = new Unpacker(question);
        Request request = Request.valueOf(in.text());
        Peer asker = Peer.parse("a peer", in.text());
        if (request == Request.FORGET_ME) {
            expected.add(asker.toString());
            group.remove(asker.id());
        } else if (request == Request.ADMIT_ME) {
            if (!expected.contains(asker.toString())) {
                throw new Failure("this node is not a member; run 'oblivium cluster add " + asker + "'");
            }
            group.add(asker);
            expected.remove(asker.toString());
            LOG.info("node {} has caught up and joined the group", asker.id());
        }
        return new Packer()
                .flag(group.begun() || owner.hasLoneJournal())
                .flag(group.leadingTerm() != Group.NOT_LEADING)
                .list(group.members(), (out, member) -> out.text(member.id()))
                .list(founders(), Packer::text)
                .bytes(owner.exportKeys())
                .toBytes();
    }

    private @Nullable Answer logFailure(Throwable problem) {
        logOnce(Failure.reason(problem));
        return null;
    }

    private synchronized void logOnce(String message) {
        if (logged.add(message)) {
            LOG.info("{}", message);
        }
    }

    @Override
    public void close() {
        running = false;
    }
}
