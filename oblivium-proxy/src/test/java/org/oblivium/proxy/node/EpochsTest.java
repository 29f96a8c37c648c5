package org.oblivium.proxy.node;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.raft.Pipe;
import org.oblivium.round.internal.GatedQueue;

/** The real coordinator, members and barrier in simulated time, with queues that only count their accesses. */
class EpochsTest {
    private static final int SHARDS = 3;
    private static final int LIMIT = 100;

    /** Treebeard's game: the same requests at the same times, to one shard or to any. Each run has delays of its own. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5})
    void roundsAreTheSameForAHotShardAndForSpreadOnes(int seed) {
        int[] widths = new SplittableRandom(seed).ints(40, 1, 4 * LIMIT).toArray();
        SplittableRandom keys = new SplittableRandom(seed);
        List<Integer> expected = new ArrayList<>();
        for (int width : widths) {
            for (int left = width; left > 0; left -= LIMIT) {
                expected.add(Math.min(left, LIMIT));
            }
        }
        assertThat(new Deployment(seed).play(widths, () -> 0)).isEqualTo(expected);
        assertThat(new Deployment(-seed).play(widths, () -> keys.nextInt(SHARDS)))
                .isEqualTo(expected);
    }

    /** Requests that come while a round is open all wait for the same next one, also on a shard that is idle. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void anIdleShardWaitsForABusyOne(int second) {
        Deployment deployment = new Deployment(1);
        deployment.commitTime = Duration.ofMillis(50);
        deployment.shards.get(0).add(5);
        deployment
                .after(Duration.ofMillis(10))
                .execute(() -> deployment.shards.get(second).add(3));
        deployment
                .after(Duration.ofMillis(30))
                .execute(() -> deployment.shards.get(second).add(4));
        deployment.run();
        assertThat(deployment.rounds).containsExactly(5, 7);
    }

    @Test
    void aShardWithABacklogDoesNotStarveAnother() {
        Deployment deployment = new Deployment(1);
        deployment.shards.get(0).add(50 * LIMIT);
        deployment.shards.get(1).add(LIMIT);
        deployment.runWhile(() -> deployment.shards.get(1).waiting);
        assertThat(deployment.rounds).hasSizeLessThan(3);
    }

    @Test
    void aStuckShardDelaysTheOthersOnceAndIsServedAfterwards() {
        Deployment deployment = new Deployment(1);
        StashShard stuck = deployment.shards.get(1);
        deployment.shards.get(0).add(10 * LIMIT);
        stuck.add(1);
        stuck.nextDelay = Duration.ofMinutes(1);
        deployment.runWhile(() -> deployment.shards.get(0).waiting);
        assertThat(Duration.ofNanos(deployment.now)).isLessThan(EpochCoordinator.TIMEOUT.multipliedBy(2));
        stuck.add(2);
        deployment.run();
        assertThat(deployment.served()).isEqualTo(10 * LIMIT + 3);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5})
    void everyAccessIsServedThroughChangesOfCoordinator(int seed) {
        Deployment deployment = new Deployment(seed);
        SplittableRandom random = new SplittableRandom(seed);
        for (int i = 0; i < 300; i++) {
            StashShard shard = deployment.shards.get(random.nextInt(SHARDS));
            deployment.after(Duration.ofMillis(random.nextInt(2000))).execute(() -> shard.add(40));
        }
        for (int i = 0; i < 20; i++) {
            deployment.after(Duration.ofMillis(random.nextInt(2000))).execute(deployment.coordinator::disconnectAll);
        }
        deployment.run();
        assertThat(deployment.served()).isEqualTo(300 * 40);
    }

    @Test
    void waitingWithoutACoordinatorIsAnOutage() {
        Deployment deployment = new Deployment(1);
        StashShard shard = deployment.shards.get(0);
        assertThat(shard.member.outage()).isNull();
        shard.add(1);
        assertThat(shard.member.outage()).contains("oram-0");
        deployment.run();
        assertThat(shard.member.outage()).isNull();
    }

    private record Event(long time, long order, Runnable task) {}

    private static final class Deployment {
        final List<StashShard> shards = new ArrayList<>();
        final EpochCoordinator coordinator = new EpochCoordinator(this::after);
        final EpochBarrier barrier = new EpochBarrier(this::after);

        /** The sizes of the ORAM shard's rounds, which the store sees. */
        final List<Integer> rounds = new ArrayList<>();

        /** For each round, the size that the stash shards were told to pad by. */
        final Map<Integer, Integer> announced = new TreeMap<>();

        final SplittableRandom random;
        Duration commitTime = Duration.ofMillis(8);
        long now;
        private final PriorityQueue<Event> events =
                new PriorityQueue<>(Comparator.comparingLong(Event::time).thenComparingLong(Event::order));
        private long scheduled;
        private int posted;

        Deployment(long seed) {
            random = new SplittableRandom(seed);
            IntStream.range(0, SHARDS).forEach(number -> shards.add(new StashShard(this, number)));
            shards.forEach(shard -> shard.member.join(shard));
            run();
        }

        /** Sends one command after another. A command's parts reach their shards up to a millisecond apart. */
        List<Integer> play(int[] widths, IntSupplier shardOfKey) {
            for (int width : widths) {
                int[] parts = new int[SHARDS];
                IntStream.generate(shardOfKey).limit(width).forEach(shard -> parts[shard]++);
                shards.forEach(shard -> after(Duration.ofNanos(random.nextInt(1_000_000)))
                        .execute(() -> shard.add(parts[shard.number])));
                run();
            }
            assertThat(announced.values()).containsExactlyElementsOf(rounds);
            return rounds;
        }

        int served() {
            return rounds.stream().mapToInt(Integer::intValue).sum();
        }

        Executor after(Duration delay) {
            return task -> events.add(new Event(now + delay.toNanos(), scheduled++, task));
        }

        /** Up to twice the time of a commit, since one shard may be much slower than another. */
        Duration commit() {
            return commitTime.plusNanos(random.nextLong(commitTime.toNanos()));
        }

        void run() {
            runWhile(events::size);
        }

        /** Requests that are posted by one event make one round, as at a real ORAM shard. */
        void runWhile(IntSupplier left) {
            while (left.getAsInt() > 0) {
                Event event = events.remove();
                now = event.time;
                event.task.run();
                if (posted > 0) {
                    rounds.add(posted);
                    posted = 0;
                }
            }
        }
    }

    private static final class StashShard implements GatedQueue {
        final Deployment deployment;
        final int number;
        final EpochMember member;
        int waiting;
        boolean busy;
        Duration nextDelay = Duration.ZERO;

        StashShard(Deployment deployment, int number) {
            this.deployment = deployment;
            this.number = number;
            member = new EpochMember(
                    number, listener -> new Wire(deployment, listener), deployment::after, Duration.ZERO);
        }

        void add(int accesses) {
            waiting += accesses;
            member.changed();
        }

        @Override
        public int waiting() {
            return waiting;
        }

        @Override
        public int maxAccesses() {
            return LIMIT;
        }

        @Override
        public boolean busy() {
            return busy;
        }

        @Override
        public void grant(int accesses, int ofAllShards) {
            deployment.announced.put(deployment.rounds.size(), ofAllShards);
            assertThat(busy).as("a second grant for an open round").isFalse();
            assertThat(accesses).isBetween(1, waiting);
            busy = true;
            waiting -= accesses;
            deployment
                    .after(deployment.commit().plus(nextDelay))
                    .execute(() -> deployment.barrier.arrive(number, member.participants(), () -> serve(accesses)));
            nextDelay = Duration.ZERO;
        }

        private void serve(int accesses) {
            deployment.posted += accesses;
            deployment.after(deployment.commit()).execute(() -> {
                busy = false;
                member.changed();
            });
        }
    }

    /** A member's end of a pipe to the coordinator. The delay is the same for all its messages, which keeps their order. */
    private static final class Wire implements Pipe {
        private final EpochCoordinator coordinator;
        private final Executor network;
        private final Pipe farEnd;
        private boolean open = true;

        Wire(Deployment deployment, Pipe.Listener member) {
            coordinator = deployment.coordinator;
            network = deployment.after(Duration.ofNanos(deployment.random.nextInt(500_000)));
            farEnd = new Pipe() {
                @Override
                public void send(byte[] message) {
                    network.execute(() -> member.received(message));
                }

                @Override
                public void close(String cause) {
                    open = false;
                    network.execute(() -> member.closed(cause));
                }
            };
        }

        @Override
        public void send(byte[] message) {
            network.execute(() -> {
                if (open) {
                    coordinator.received(farEnd, EpochMessage.decode(message));
                }
            });
        }

        @Override
        public void close(String cause) {
            network.execute(() -> coordinator.closed(farEnd));
        }
    }
}
