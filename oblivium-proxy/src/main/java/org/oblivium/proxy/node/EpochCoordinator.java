package org.oblivium.proxy.node;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.oblivium.proxy.node.EpochMessage.Kind;
import org.oblivium.raft.Pipe;

/**
 * Makes all stash shards run their rounds in common epochs, as if they had one queue. The leader of the first ORAM shard
 * runs it, on the command thread.
 *
 * <p>A hot key keeps one stash shard busy, and spread keys keep all of them busy. If each shard started rounds when it
 * liked, up to a limit of its own, the store could tell the two apart by the count and the sizes of rounds. So an epoch
 * starts only when the last is over everywhere, and has all the accesses that wait anywhere, up to one limit for all.
 *
 * <p>Nothing here is durable or needed for a right answer. A shard that fails or falls far behind is left out until it is
 * heard from again, so that the others are still served.
 */
final class EpochCoordinator {
    /**
     * The delay before a poll. It lets the parts of one command, or of one router's epoch, reach all their shards
     * first.
     */
    static final Duration GATHER = Duration.ofMillis(2);

    /** How long the others wait for one shard's count, or for its round. */
    static final Duration TIMEOUT = Duration.ofSeconds(2);

    /** The phases of an epoch, in order. */
    private enum Phase {
        IDLE,
        GATHERING,
        POLLING,
        RUNNING
    }

    private static final class Member {
        final Pipe pipe;
        long shardBit;
        long lastTurn;

        /** Whether the member's latest message said that it has accesses waiting. */
        boolean ready;

        /** The accesses that waited at the latest poll. */
        int count;

        /** Whether the present phase is waiting for this member's count, or for the end of its round. */
        boolean awaited;

        /** Whether the member has missed a timeout and sent nothing since. Polls leave such a member out. */
        boolean late;

        Member(Pipe pipe) {
            this.pipe = pipe;
        }
    }

    private final Function<Duration, Executor> after;
    private final Map<Pipe, Member> members = new LinkedHashMap<>();
    private Phase phase = Phase.IDLE;
    private long phases;
    private long epoch;
    private int limit;

    /** {@code after} returns an executor that runs a task on the command thread after the given delay. */
    EpochCoordinator(Function<Duration, Executor> after) {
        this.after = after;
    }

    void received(Pipe pipe, EpochMessage message) {
        Member member = members.computeIfAbsent(pipe, Member::new);
        member.shardBit = message.shards();
        member.ready = message.accesses() > 0;
        member.late = false;
        limit = message.limit();
        if (phase == Phase.POLLING && message.kind() == Kind.COUNT && message.epoch() == epoch) {
            member.count = message.accesses();
            member.awaited = false;
        } else if (phase == Phase.RUNNING && message.kind() == Kind.DONE) {
            member.awaited = false;
        }
        advance();
    }

    void closed(Pipe pipe) {
        members.remove(pipe);
        advance();
    }

    /** Closes every member's pipe, so that the members look for the next leader. */
    void disconnectAll() {
        List<Pipe> pipes = List.copyOf(members.keySet());
        members.clear();
        enter(Phase.IDLE);
        pipes.forEach(pipe -> pipe.close("no longer leads"));
    }

    private void advance() {
        if (phase == Phase.GATHERING || members.values().stream().anyMatch(member -> member.awaited)) {
            return;
        }
        if (phase == Phase.POLLING && members.values().stream().anyMatch(member -> member.count > 0)) {
            grant();
        } else if (members.values().stream().noneMatch(member -> member.ready)) {
            enter(Phase.IDLE);
        } else {
            enter(Phase.GATHERING);
            scheduleInPhase(GATHER, this::poll);
        }
    }

    private void poll() {
        enter(Phase.POLLING);
        epoch++;
        for (Member member : members.values()) {
            member.count = 0;
            member.awaited = !member.late;
            if (member.awaited) {
                member.pipe.send(new EpochMessage(Kind.POLL, epoch, 0, 0, 0).encode());
            }
        }
        scheduleInPhase(TIMEOUT, this::markLate);
        advance();
    }

    /**
     * Shares the epoch's limit among the shards that have accesses waiting. They take turns at being served first, so
     * that each can get a whole round for one large command.
     */
    private void grant() {
        enter(Phase.RUNNING);
        List<Member> queue = new ArrayList<>(members.values());
        queue.removeIf(member -> member.count == 0);
        queue.sort(Comparator.comparingLong(member -> member.lastTurn));
        queue.get(0).lastTurn = epoch;
        Map<Member, Integer> grants = new LinkedHashMap<>();
        int left = limit;
        long shards = 0;
        for (Member member : queue) {
            int accesses = Math.min(left, member.count);
            if (accesses > 0) {
                grants.put(member, accesses);
                left -= accesses;
                shards |= member.shardBit;
            }
        }
        for (Map.Entry<Member, Integer> grant : grants.entrySet()) {
            Member member = grant.getKey();
            member.ready = false;
            member.awaited = true;
            member.pipe.send(new EpochMessage(Kind.GRANT, epoch, grant.getValue(), limit - left, shards).encode());
        }
        scheduleInPhase(TIMEOUT, this::markLate);
    }

    private void markLate() {
        for (Member member : members.values()) {
            if (member.awaited) {
                member.awaited = false;
                member.late = true;
                member.ready = false;
            }
        }
        advance();
    }

    private void enter(Phase next) {
        phase = next;
        phases++;
    }

    /** Runs the task after the delay, unless the present phase has ended by then. */
    private void scheduleInPhase(Duration delay, Runnable task) {
        long now = phases;
        after.apply(delay).execute(() -> {
            if (phases == now) {
                task.run();
            }
        });
    }
}
