package org.oblivium.commands;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.journal.State;
import org.oblivium.proxy.relay.GroupClock;
import org.oblivium.spi.Tables;

/** What a group's time does when the leader's own clock is stepped. */
class GroupClockTest {
    private final AtomicLong offset = new AtomicLong();
    private final InstantSource own = () ->
            Instant.ofEpochMilli(System.nanoTime() / 1_000_000 + offset.get()).plus(Duration.ofDays(20_000));
    private final Tables tables = new State().front();
    private final GroupClock clock = new GroupClock(own);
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
        GroupClock next = new GroupClock(own);
        next.follow(tables);
        assertThat(next.millis()).isLessThanOrEqualTo(own.millis());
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
