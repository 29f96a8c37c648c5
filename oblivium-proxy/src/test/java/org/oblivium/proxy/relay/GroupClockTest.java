package org.oblivium.proxy.relay;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.journal.State;
import org.oblivium.spi.Tables;

/** What a group's time does when the leader's own clock is stepped. */
class GroupClockTest {
    private final AtomicLong offset = new AtomicLong();
    private final AtomicLong nanos = new AtomicLong();
    private final InstantSource own =
            () -> Instant.ofEpochMilli(nanos.get() / 1_000_000 + offset.get()).plus(Duration.ofDays(20_000));
    private final Tables tables = new State().front();
    private final GroupClock clock = new GroupClock(own, nanos::get);
    private final Runnable commit = clock.follow(tables);

    @ParameterizedTest
    @ValueSource(strings = {"P30D", "PT2H", "PT1M"})
    void aJumpAheadThatIsCorrectedIsForgotten(Duration jump) {
        commit.run();
        offset.set(jump.toMillis());
        commit.run();
        offset.set(0);
        assertThat(clock.millis()).isLessThanOrEqualTo(own.millis());

        commit.run();
        GroupClock next = new GroupClock(own, nanos::get);
        next.follow(tables);
        assertThat(next.millis()).isLessThanOrEqualTo(own.millis());
    }

    @Test
    void timeGoesOnFromTheLastCommitWhenTheNextLeadersClockIsBehind() {
        commit.run();
        long committed = own.millis();
        offset.set(-60_000);
        GroupClock next = new GroupClock(own, nanos::get);
        next.follow(tables);
        assertThat(next.millis()).isEqualTo(committed);

        nanos.addAndGet(Duration.ofSeconds(10).toNanos());
        assertThat(next.millis()).as("a tenth slower than real time").isEqualTo(committed + 9000);

        nanos.addAndGet(Duration.ofSeconds(600).toNanos());
        assertThat(next.millis()).as("once its own clock has caught up").isEqualTo(own.millis());
    }

    @Test
    void aSmallStepBackIsSmoothed() {
        commit.run();
        long before = own.millis();
        commit.run();
        offset.set(-1000);
        assertThat(clock.millis()).isGreaterThanOrEqualTo(before);
    }
}
