package org.oblivium.proxy.node;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.node.EpochMessage.Kind;
import org.oblivium.raft.Pipe;
import org.oblivium.round.internal.GatedQueue;

/**
 * A stash shard's connection to the {@link EpochCoordinator}, which starts the shard's rounds. It runs on the command
 * thread, and only {@link #participants} and {@link #outage} may be called from other threads.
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

    /**
     * The {@link System#nanoTime} since which accesses have waited without a message from the coordinator; null if none
     * wait.
     */
    private volatile @Nullable Long waitingSince;

    /**
     * @param dialNext dials the members of the first ORAM shard in turn
     * @param after returns an executor that runs a task on the command thread after the given delay
     * @param timeout how long accesses may wait for the coordinator before that counts as an outage
     */
    EpochMember(
            int shard, Function<Pipe.Listener, Pipe> dialNext, Function<Duration, Executor> after, Duration timeout) {
        shardBit = 1L << shard;
        this.dialNext = dialNext;
        this.after = after;
        this.timeout = timeout;
    }

    /** Starts to take part in epochs. It is called when this node has become its shard's leader. */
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

    /** Returns a bit mask of the stash shards that had a round in this shard's latest epoch. */
    long participants() {
        return participants;
    }

    /** Returns the reason to fail commands if the coordinator has been silent for too long, and otherwise null. */
    @Nullable
    String outage() {
        Long since = waitingSince;
        return since == null || System.nanoTime() - since < timeout.toNanos()
                ? null
                : "the ORAM shard oram-0 has started no epoch for " + timeout.toSeconds() + " s";
    }

    /** Tells the coordinator what has changed. It is called when the queue stops being empty, and after each commit. */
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

        /**
         * Sends the number of waiting accesses. While a round is still open, as after a restart, it sends 0, so that
         * this shard stays out of the next epoch.
         */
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
