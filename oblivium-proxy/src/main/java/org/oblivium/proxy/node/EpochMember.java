package org.oblivium.proxy.node;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.node.EpochMessage.Kind;
import org.oblivium.raft.Pipe;
import org.oblivium.round.internal.GatedQueue;

/**
 * A stash shard's line to the {@link EpochCoordinator}, which starts its rounds. It runs on the command thread, and only
 * {@link #participants} and {@link #outage} are for other threads.
 */
final class EpochMember {
    private static final Duration REDIAL_PAUSE = Duration.ofMillis(50);

    private final long shardBit;
    private final Function<Pipe.Listener, Pipe> dialNext;
    private final Function<Duration, Executor> after;
    private final Duration timeout;
    private @Nullable GatedQueue queue;
    private @Nullable Connection connection;
    private volatile long participants;

    /** Since when, by {@link System#nanoTime}, accesses have waited with no word from the coordinator. */
    private volatile @Nullable Long waitingSince;

    /**
     * @param dialNext dials the members of the first ORAM shard in turn
     * @param after gives the command thread, after a delay
     * @param timeout how long accesses may wait for the coordinator before that counts as an outage
     */
    EpochMember(
            int shard, Function<Pipe.Listener, Pipe> dialNext, Function<Duration, Executor> after, Duration timeout) {
        shardBit = 1L << shard;
        this.dialNext = dialNext;
        this.after = after;
        this.timeout = timeout;
    }

    /** Takes part in epochs from now on, since this node leads its shard. */
    void join(GatedQueue opened) {
        leave();
        queue = opened;
        dial();
    }

    void leave() {
        Connection old = connection;
        queue = null;
        connection = null;
        participants = 0;
        waitingSince = null;
        if (old != null) {
            old.pipe.close("no longer leads");
        }
    }

    /** A bit for each stash shard that has a round in this shard's latest epoch. */
    long participants() {
        return participants;
    }

    /** Why commands should fail now, or null. */
    @Nullable
    String outage() {
        Long since = waitingSince;
        return since == null || System.nanoTime() - since < timeout.toNanos()
                ? null
                : "the ORAM shard oram-0 has started no epoch for " + timeout.toSeconds() + " s";
    }

    /** Hears that the queue is no longer empty, or that a commit is done. */
    void changed() {
        if (queue == null || queue.busy()) {
            return;
        }
        if (queue.waiting() > 0 && waitingSince == null) {
            waitingSince = System.nanoTime();
        }
        if (connection != null && connection.granted) {
            connection.granted = false;
            connection.report(Kind.DONE, 0);
        } else if (connection != null && !connection.announced && queue.waiting() > 0) {
            connection.report(Kind.READY, 0);
        }
    }

    private void dial() {
        if (queue != null && connection == null) {
            connection = new Connection(queue);
            connection.report(Kind.READY, 0);
            changed();
        }
    }

    private final class Connection implements Pipe.Listener {
        final GatedQueue accesses;
        final Pipe pipe;

        /** Whether the coordinator knows that accesses wait here. */
        boolean announced;

        /** Whether the coordinator waits to hear that a round is done. */
        boolean granted;

        Connection(GatedQueue accesses) {
            this.accesses = accesses;
            pipe = dialNext.apply(this);
        }

        /** A round that is still open, as after a restart, keeps this shard out of the next epoch. */
        void report(Kind kind, long epoch) {
            int waiting = accesses.busy() ? 0 : accesses.waiting();
            announced = waiting > 0;
            pipe.send(new EpochMessage(kind, epoch, waiting, accesses.maxAccesses(), shardBit).encode());
        }

        @Override
        public void received(byte[] bytes) {
            whileCurrent(() -> take(EpochMessage.decode(bytes)));
        }

        private void take(EpochMessage message) {
            waitingSince = null;
            if (message.kind() == Kind.POLL) {
                report(Kind.COUNT, message.epoch());
                changed();
            } else {
                participants = message.shards();
                granted = true;
                accesses.grant(message.accesses(), message.limit());
            }
        }

        @Override
        public void closed(String cause) {
            whileCurrent(() -> {
                connection = null;
                after.apply(REDIAL_PAUSE).execute(EpochMember.this::dial);
            });
        }

        private void whileCurrent(Runnable task) {
            after.apply(Duration.ZERO).execute(() -> {
                if (connection == this) {
                    task.run();
                }
            });
        }
    }
}
