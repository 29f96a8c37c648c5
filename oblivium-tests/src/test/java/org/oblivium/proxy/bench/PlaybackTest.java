package org.oblivium.proxy.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.oblivium.harness.Client;
import org.oblivium.harness.Redis;

class PlaybackTest {
    private static final String LARGE = "x".repeat(3 << 20);
    private static final String FENCED_WRITE = """
            if redis.call('GET', 'fence') ~= ARGV[1] then return redis.status_reply('FENCED') end
            return redis.call('MSET', 'fence', ARGV[1] + 1, 'new', ARGV[2])""";

    @AutoClose
    private final Redis redis = new Redis().start();

    private Tape.Recording recording;

    /** Two connections, of which the second reads what the first has written. */
    @BeforeEach
    void record() throws IOException {
        reset();
        Tape tape = new Tape(8 << 20);
        try (DelayingRelay wire = new DelayingRelay(0, redis.port, tape);
                Client writer = new Client(wire.port());
                Client reader = new Client(wire.port())) {
            writer.call("CLIENT", "ID");
            tape.mark();
            writer.call("MGET", "old");
            writer.call("EVAL", FENCED_WRITE, 0, 1, LARGE);
            assertThat(reader.call("GETDEL", "new")).isEqualTo(LARGE);
        }
        recording = tape.stop();
        reset();
    }

    private void reset() {
        redis.call("MSET", "fence", 1, "old", "object");
    }

    @Test
    void aReplayDoesTheSameWorkAndWaitsForTheSameReplies() throws IOException {
        try (DelayingRelay wire = new DelayingRelay(0, redis.port, DelayingRelay.Tap.NONE)) {
            wire.setRoundTrip(Duration.ofMillis(50));
            assertThat(Playback.seconds(recording, wire.port())).isGreaterThanOrEqualTo(3 * 0.05);
        }
        assertThat(redis.text("GET", "fence")).isEqualTo("2");
        assertThat(redis.call("GET", "new")).isNull();
        assertThat(recording.traffic().commands()).isEqualTo(3);
        assertThat(recording.traffic().sent()).isBetween(3L << 20, (3L << 20) + 500);
    }

    @Test
    void aReadThatMissesIsNoticed() {
        redis.call("DEL", "old");
        assertThatThrownBy(() -> Playback.seconds(recording, redis.port)).hasMessageEndingWith("at reply 2");
    }

    @Test
    void aWriteThatIsFencedOffIsNoticed() {
        redis.call("SET", "fence", 2);
        assertThatThrownBy(() -> Playback.seconds(recording, redis.port)).hasMessageEndingWith("at reply 3");
    }

    @Test
    void aTapeThatHasOverflowedIsNotPlayed() {
        Tape tape = new Tape(1 << 20);
        tape.carried(0, true, new byte[2 << 20]);
        assertThatThrownBy(tape::stop).hasMessageContaining("does not fit 1 MiB");
    }
}
