package org.oblivium.proxy.route;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Connection;
import org.oblivium.proxy.command.Queued;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.Service;
import org.oblivium.proxy.command.Standing;
import org.oblivium.proxy.command.internal.ErrorCode;
import org.oblivium.proxy.command.internal.HeapBytes;
import org.oblivium.proxy.internal.MemoryBudget;
import org.oblivium.proxy.internal.MemoryBudget.Account;
import org.oblivium.proxy.internal.MemoryBudget.Use;
import org.oblivium.proxy.relay.Relay;
import org.oblivium.proxy.text.Text;

/**
 * One client of a router, with a session on each shard that it has used. Commands such as {@code AUTH} and {@code
 * SELECT} run on the primary shard, and the resulting settings are copied to the other sessions. So on a router's port,
 * any shard can become the primary while the present one has no leader. Replies leave in the order of the commands.
 */
final class RoutedClient implements Service.Caller {
    private static final int MAX_UNANSWERED = 16_384;
    private static final long MAX_HELD_BYTES = 4 << 20;

    /** A command that changes nothing and needs no login. Its answer tells the router the session's state. */
    private static final byte[][] PROBE = {Text.bytes("hello")};

    private final Router router;
    private final Connection client;
    private final Routing routing;
    private final FetchBarrier fetchBarrier;
    private final @Nullable ShardSession[] shardSessions;
    private ShardSession primary;
    private final Deque<PendingReply> pending = new ArrayDeque<>();
    private final Deque<Held> held = new ArrayDeque<>();
    private long heldBytes;

    /** The replies and messages that wait for those before them. */
    private final Account waitingReplies;

    private final Account transactions;
    private final MemoryBudget budget;

    /** Whether the last command that was sent must have its reply before the next is routed. */
    private boolean awaitingReply;

    /** Whether the {@link #PROBE} has already been sent on behalf of the first held command. */
    private boolean probed;

    private boolean ended;
    private boolean closed;

    /**
     * A command that has not been routed yet. If it has no words, it stands for an error to be answered in its place.
     */
    private record Held(byte[][] words, String error) {}

    /** A routed command or a message, and the replies that its shards have given so far. */
    private static final class PendingReply {
        final Route route;
        final Reply[] replies;
        int missing;

        /** The protocol when the command was sent, or 0 for the one in force when it is answered. */
        int protocol;

        /**
         * Whether this is the router's own {@link #PROBE}. The client sees its reply only if that is an unexpected
         * error.
         */
        boolean probe;

        /** Whether it stands for one of the client's commands, and not for a message. */
        boolean command;

        long replyBytes;

        /** The invalidations that must not overtake this reply, since the client would then cache it for ever. */
        final List<Runnable> followers = new ArrayList<>(0);

        PendingReply(Route route) {
            this.route = route;
            replies = new Reply[route.parts().size()];
            missing = route.parts().stream()
                    .mapToInt(part -> part.commands().size())
                    .sum();
        }
    }

    RoutedClient(Router router, Connection client, int primaryShard) {
        this.router = router;
        this.client = client;
        budget = client.budget();
        waitingReplies = budget.open(Use.UNSENT);
        transactions = budget.open(Use.KEPT);
        routing = new Routing(router, budget, transactions);
        fetchBarrier = new FetchBarrier(router);
        shardSessions = new ShardSession[router.uplinks().size()];
        primary = new ShardSession(primaryShard, null);
        shardSessions[primaryShard] = primary;
    }

    @Override
    public void submit(byte[][] words) {
        hold(new Held(words, ""));
    }

    @Override
    public void reject(String error) {
        hold(new Held(new byte[0][], error));
    }

    @Override
    public void end() {
        ended = true;
        advance();
    }

    @Override
    public boolean unauthenticated() {
        return primary.relay.unauthenticated();
    }

    @Override
    public boolean ready() {
        return idle() || !unauthenticated();
    }

    boolean idle() {
        return pending.isEmpty() && held.isEmpty();
    }

    private void hold(Held command) {
        if (!ended) {
            held.add(command);
            heldBytes += Queued.bytes(command.words);
            advance();
        }
    }

    private void advance() {
        boolean answered = answer();
        while (!awaitingReply && !closed && !held.isEmpty() && !fetchBarrier.holds(held.getFirst().words)) {
            choosePrimary();
            if (!probed && unauthenticated() && needsLoginState(held.getFirst())) {
                probed = true;
                dispatch(Route.to(Route.PRIMARY, PROBE, Route.Kind.SESSION)).probe = true;
                break;
            }
            probed = false;
            Held next = held.remove();
            heldBytes -= Queued.bytes(next.words);
            Standing standing = primary.relay.standing();
            boolean unrestricted = !unauthenticated() && (standing.protocol() == 3 || !standing.subscribed());
            Route route = next.words.length == 0 ? routing.reject(next.error) : routing.route(next.words, unrestricted);
            fetchBarrier.sent(next.words, route);
            dispatch(route).command = true;
            answered |= answer();
        }
        if (answered) {
            client.flush();
        }
        if (ended && idle()) {
            close(false);
        } else if (ended
                && awaitingReply
                && pending.getLast().route.kind() == Route.Kind.BLOCKING
                && pending.getLast().route.parts().size() == 1) {
            // The client has left, so an element that its blocked command popped would be lost.
            shardSession(pending.getLast().route.parts().get(0).shard()).relay.end();
        }
        client.pause(!ready()
                || pending.size() + held.size() >= MAX_UNANSWERED
                || heldBytes > MAX_HELD_BYTES
                || Arrays.stream(shardSessions).anyMatch(shardSession -> shardSession != null && shardSession.paused));
    }

    private void choosePrimary() {
        if (router.home() == Router.NO_HOME
                && !router.uplinks().get(primary.shard).led()) {
            router.firstServingShard().ifPresent(shard -> primary = shardSession(shard));
        }
    }

    /**
     * Whether the router must know for certain that the client has not logged in. It sends such a client's commands to
     * the primary shard unrouted, to be refused there. But the shard may need no password although this node's settings
     * suggest one, and would then run a command on keys that are not its own.
     */
    private boolean needsLoginState(Held command) {
        return command.words.length > 0 && !routing.isSessionCommand(command.words);
    }

    private PendingReply dispatch(Route route) {
        PendingReply entry = new PendingReply(route);
        entry.protocol = route.kind() == Route.Kind.SESSION
                ? 0
                : primary.relay.standing().protocol();
        pending.add(entry);
        awaitingReply = route.kind() != Route.Kind.PLAIN;
        for (int i = 0; i < route.parts().size(); i++) {
            ShardSession shardSession = shardSession(route.parts().get(i).shard());
            for (byte[][] words : route.parts().get(i).commands()) {
                shardSession.expected.add(Map.entry(entry, i));
                shardSession.relay.submit(words);
            }
        }
        return entry;
    }

    private boolean answer() {
        boolean any = false;
        while (!closed && !pending.isEmpty() && pending.getFirst().missing == 0) {
            PendingReply done = pending.remove();
            waitingReplies.add(-done.replyBytes);
            for (ShardSession shardSession : shardSessions) {
                if (shardSession != null && shardSession.latestAnswered == done) {
                    shardSession.latestAnswered = null;
                }
            }
            fetchBarrier.answered(done.route);
            List<Reply> replies = Arrays.asList(done.replies);
            Reply reply = done.route.merge().apply(replies);
            boolean sessionInDoubt = done.route.kind() == Route.Kind.SESSION && Routing.isOutage(reply);
            int protocol = done.protocol == 0 ? primary.relay.standing().protocol() : done.protocol;
            if (done.command) {
                client.answer(reply, protocol);
            } else if (!done.probe || (reply instanceof Reply.Failed && !ErrorCode.NOAUTH.matches(reply))) {
                client.send(reply, protocol);
            }
            done.followers.forEach(Runnable::run);
            any = true;
            awaitingReply &= done.route.kind() == Route.Kind.PLAIN;
            if (sessionInDoubt) {
                // The commands behind a SELECT or an AUTH would run on other shards in the old database, or as the old
                // user.
                close(false);
            } else if (done.route.kind() == Route.Kind.SESSION) {
                Arrays.stream(shardSessions)
                        .filter(shardSession -> shardSession != null && shardSession != primary)
                        .forEach(shardSession ->
                                requireNonNull(shardSession).relay.standLike(primary.relay));
                if (primary.relay.standing().listensEverywhere()) {
                    IntStream.range(0, shardSessions.length).forEach(this::shardSession);
                }
            } else if (done.route.kind() == Route.Kind.SUBSCRIPTION
                    && replies.stream()
                                    .map(Reply.Failed.class::isInstance)
                                    .distinct()
                                    .count()
                            > 1) {
                // The subscription failed on some shards only, so the client would miss their messages without knowing.
                close(false);
            }
        }
        return any;
    }

    /**
     * Charges a reply that waits behind a slower shard's. Shards cannot be paused, so a client whose replies pile up is
     * closed, like one that does not read.
     */
    private void charge(PendingReply entry, Reply reply) {
        if (!closed) {
            long bytes = HeapBytes.of(reply);
            entry.replyBytes += bytes;
            waitingReplies.add(bytes);
            if (waitingReplies.bytes() > budget.fairShare() && budget.buffered() > budget.capacity() / 8 * 7) {
                close(true);
            }
        }
    }

    private ShardSession shardSession(int shard) {
        ShardSession shardSession = shard == Route.PRIMARY ? primary : shardSessions[shard];
        if (shardSession == null) {
            shardSession = new ShardSession(shard, primary.relay);
            shardSessions[shard] = shardSession;
        }
        return shardSession;
    }

    private void close(boolean atOnce) {
        if (!closed) {
            closed = true;
            ended = true;
            router.clients().remove(this);
            waitingReplies.set(0);
            transactions.set(0);
            client.forget();
            Arrays.stream(shardSessions).filter(Objects::nonNull).forEach(shardSession -> shardSession.relay.end());
            if (atOnce) {
                client.abort();
            } else {
                client.finish();
            }
        }
    }

    /** The client's session on one shard. It is the connection to which that shard's uplink hands replies. */
    private final class ShardSession implements Connection {
        final int shard;
        final Relay relay;
        final Deque<Map.Entry<PendingReply, Integer>> expected = new ArrayDeque<>();
        boolean paused;

        /** The last command that this shard has answered, until the client has its reply. */
        @Nullable
        PendingReply latestAnswered;

        ShardSession(int shard, @Nullable Relay model) {
            this.shard = shard;
            relay = router.uplinks().get(shard).open(this, model);
        }

        @Override
        public void answer(Reply reply, int protocol) {
            Map.Entry<PendingReply, Integer> place = expected.remove();
            place.getKey().replies[place.getValue()] = reply;
            charge(place.getKey(), reply);
            place.getKey().missing--;
            latestAnswered = place.getKey();
        }

        /**
         * Forwards a pub/sub message. It waits behind a pending change of subscriptions, but not behind other commands,
         * which may block for ever.
         */
        @Override
        public void send(Reply reply, int protocol) {
            if (reply instanceof Reply.Failed) {
                // The shard has refused the session, and is about to close it.
                if (expected.isEmpty()) {
                    pending.add(new PendingReply(Route.answer(reply)));
                } else {
                    answer(reply, protocol);
                }
            } else if (latestAnswered != null && primary.relay.standing().tracks()) {
                latestAnswered.followers.add(() -> client.send(reply, protocol));
                charge(latestAnswered, reply);
            } else if (pending.isEmpty()
                    || pending.stream().noneMatch(entry -> entry.route.kind() == Route.Kind.SUBSCRIPTION)) {
                client.send(reply, protocol);
            } else {
                pending.add(new PendingReply(Route.answer(reply)));
                charge(pending.getLast(), reply);
            }
        }

        @Override
        public void flush() {
            advance();
            client.flush();
        }

        @Override
        public void pause(boolean pause) {
            boolean resumed = paused && !pause;
            paused = pause;
            if (resumed) {
                advance();
            }
        }

        /** The shard has ended the session, as after {@code QUIT}. The replies before its first missing one still go out. */
        @Override
        public void finish() {
            ended = true;
            held.clear();
            // Later replies are dropped, or the client would take the first of them for the missing one.
            while (!expected.isEmpty() && pending.contains(expected.getFirst().getKey())) {
                pending.removeLast();
            }
            awaitingReply = false;
            advance();
        }

        @Override
        public void abort() {
            close(true);
        }

        @Override
        public String remoteAddress() {
            return client.remoteAddress();
        }

        @Override
        public String localAddress() {
            return client.localAddress();
        }

        @Override
        public long unsentBytes() {
            return client.unsentBytes();
        }
    }
}
