package org.oblivium.proxy.node;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Function;

/**
 * Holds the requests of one epoch at an ORAM shard until all have come, so that they make one round. Otherwise each would
 * tend to get a round to itself, and the store could count the busy stash shards. It runs on the command thread.
 */
final class EpochBarrier {
    /**
     * How long the requests wait for a missing one, whose shard may have failed. It is shorter than the coordinator's
     * timeout, so that the shards which wait here are not taken for failed too.
     */
    static final Duration TIMEOUT = EpochCoordinator.TIMEOUT.dividedBy(2);

    private final Function<Duration, Executor> after;
    private final List<Runnable> held = new ArrayList<>();
    private long expected;
    private long arrived;
    private long releases;

    /** {@code after} returns an executor that runs a task on the command thread after the given delay. */
    EpochBarrier(Function<Duration, Executor> after) {
        this.after = after;
    }

    /** Runs {@code post} once a request has come from each shard that has a bit in {@code participants}. */
    void arrive(int shard, long participants, Runnable post) {
        held.add(post);
        expected |= participants;
        arrived |= 1L << shard;
        long number = releases;
        if ((expected & ~arrived) == 0) {
            release(number);
        } else if (held.size() == 1) {
            after.apply(TIMEOUT).execute(() -> release(number));
        }
    }

    private void release(long number) {
        if (number == releases) {
            releases++;
            expected = 0;
            arrived = 0;
            held.forEach(Runnable::run);
            held.clear();
        }
    }
}
