package org.oblivium.proxy.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.harness.Redis;

class LoadGeneratorTest {
    private static final Duration BRIEF = Duration.ofMillis(100);

    @AutoClose
    private final Redis redis = new Redis();

    @Test
    void itCountsWhatTheServerCounts() throws IOException {
        // A pipeline of these is more than a socket takes at once.
        Workload workload = workload(100, 300_000, 3, 40, 0.5, false, 0);
        LoadGenerator.load(workload, redis.start().port);
        assertThat(redis.text("DBSIZE")).endsWith("100");
        assertThat(redis.text("STRLEN", "key:000000000099")).endsWith("300000");
        redis.call("CONFIG", "RESETSTAT");
        try (LoadGenerator clients = new LoadGenerator(workload, redis.port)) {
            long requests = clients.run(BRIEF).requests();
            assertThat(calls("get")).isPositive();
            assertThat(calls("set")).isPositive();
            assertThat(requests)
                    .isEqualTo(calls("get") + calls("set"))
                    .isEqualTo(clients.takeLatencies().getTotalCount());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"return redis.call('RPOP', KEYS[1])", "return redis.call('RPUSH', KEYS[1], 1)"})
    void aJobThatIsLostOrComesTwiceEndsTheRun(String damage) throws IOException {
        Workload queue = new Workload(10, 8, 3, 4, 0, false, 0, BRIEF, BRIEF, "queue");
        LoadGenerator.load(queue, redis.start().port);
        try (LoadGenerator clients = new LoadGenerator(queue, redis.port)) {
            clients.run(BRIEF);
            assertThat(calls("del")).isPositive();
            redis.call("EVAL", damage, 1, "{q}:waiting");
            assertThatThrownBy(() -> clients.run(BRIEF)).hasMessageContaining("was lost, or another came twice");
        }
    }

    @Test
    void aLeaderboardMixesThreeCommandsAndNoticesMissingPlayers() throws IOException {
        Workload board = new Workload(100, 8, 3, 40, 0.5, false, 0, BRIEF, BRIEF, "leaderboard");
        LoadGenerator.load(board, redis.start().port);
        try (LoadGenerator clients = new LoadGenerator(board, redis.port)) {
            assertThat(clients.run(BRIEF).requests())
                    .isEqualTo(calls("zincrby") + calls("zrevrank") + calls("zrevrange"));
            assertThat(redis.text("ZCARD", "board")).endsWith("100");
            redis.call("DEL", "board");
            assertThatThrownBy(() -> clients.run(BRIEF)).hasMessageContaining("a record is missing");
        }
    }

    @Test
    void aMissOrAnErrorEndsTheRun() throws IOException {
        try (LoadGenerator clients = new LoadGenerator(workload(10, 8, 1, 1, 1, false, 0), redis.start().port)) {
            assertThatThrownBy(() -> clients.run(BRIEF)).hasMessageContaining("a record is missing");
        }
        redis.call("CONFIG", "SET", "maxmemory", "1");
        assertThatThrownBy(() -> LoadGenerator.load(workload(10, 8, 1, 1, 1, false, 0), redis.port))
                .hasMessageContaining("the server answered: OOM");
    }

    @Test
    void atAFixedRateAStallShowsInEveryRequestThatItHeldBack() throws IOException {
        try (DelayingRelay wire = new DelayingRelay(0, redis.start().port, DelayingRelay.Tap.NONE);
                LoadGenerator clients = new LoadGenerator(workload(10, 8, 1, 1, 0, false, 1000), wire.port())) {
            wire.setRoundTrip(Duration.ofMillis(10));
            LoadGenerator.Run run = clients.run(Duration.ofMillis(500));
            Histogram latencies = clients.takeLatencies();
            assertThat(run.requests()).isEqualTo(calls("set")).isLessThan(60);
            assertThat(run.requests() + run.unsent()).isEqualTo(500).isEqualTo(latencies.getTotalCount());
            // Each exchange took 10 ms, but the queue grew for half a second.
            assertThat(latencies.getValueAtPercentile(50)).isGreaterThan(200_000);
        }
    }

    @Test
    void zipfKeysAreSkewedAndUniformOnesAreNot() {
        // The first of 1,000 ranks has 1 / (1 + 2^-0.99 + ... + 1000^-0.99) of the draws.
        assertThat(topShare(true)).isBetween(0.12, 0.14);
        assertThat(topShare(false)).isLessThan(0.003);
    }

    private static double topShare(boolean zipf) {
        Requests requests = new Requests(workload(1000, 8, 1, 1, 1, zipf, 0));
        Map<ByteBuffer, Integer> counts = new HashMap<>();
        for (int i = 0; i < 50_000; i++) {
            ByteBuffer request = ByteBuffer.allocate(Requests.MAX_FRAMING_BYTES);
            requests.next(0, request);
            counts.merge(request.flip(), 1, Integer::sum);
        }
        return counts.values().stream().mapToInt(count -> count).max().orElseThrow() / 50_000.0;
    }

    private long calls(String command) {
        return Long.parseLong(
                redis.text("INFO", "commandstats").replaceFirst("(?s).*cmdstat_" + command + ":calls=(\\d+).*", "$1"));
    }

    private static Workload workload(
            int records, int bytes, int clients, int depth, double reads, boolean zipf, int rate) {
        return new Workload(records, bytes, clients, depth, reads, zipf, rate, Duration.ZERO, BRIEF);
    }
}
