package org.oblivium.ortoa;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.contract.Statistics;
import org.oblivium.crypto.KeyFile;
import org.oblivium.harness.Await;
import org.oblivium.harness.Client;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;

/** Real proxies, a real storage node and a real Redis, with a relay that sees what the store's owner would. */
class OrtoaWireTest {
    private static final String VALUE = "\0".repeat(160);
    private static final int SAMPLES = 40;

    @TempDir
    static Path folder;

    private static Redis redis;
    private static NodeProcess node;

    @BeforeAll
    static void startServers() {
        KeyFile.create(folder.resolve("key"), new SecureRandom());
        redis = new Redis().start();
        node = new NodeProcess(redis, "--key-file", folder.resolve("key").toString()).start();
    }

    @AfterAll
    static void stopServers() {
        node.close();
        redis.close();
    }

    @ParameterizedTest
    @CsvSource({"lbl,redis", "lbl,node", "tee,node", "fhe,node"})
    void readsAndWritesLookAlikeInOneRoundTripAndAHotKeyStaysRight(String variant, String server) throws Exception {
        try (CountedWire relay = new CountedWire(server.equals("node") ? node.port : redis.port);
                Proxy proxy = proxy("ortoa", relay, variant + server)
                        .with("ortoa.variant=" + variant, "block-size")
                        .start();
                Client client = proxy.client()) {
            assertThat(client.info("block_size")).isEqualTo("160");
            client.call("SET", "key", VALUE);
            CountedWire.Traffic reads = sample(relay, client, "GET", "key");
            CountedWire.Traffic writes = sample(relay, client, "SET", "key", VALUE);
            assertThat(Arrays.stream(reads.sent).sum())
                    .isEqualTo(Arrays.stream(writes.sent).sum());
            assertThat(Arrays.stream(reads.returned).sum())
                    .isEqualTo(Arrays.stream(writes.returned).sum());
            assertThat(difference(reads.sent, writes.sent)).isLessThan(Statistics.ALARM);
            assertThat(difference(reads.returned, writes.returned)).isLessThan(Statistics.ALARM);

            assertThat(roundTrips(relay, client, "GET", "key")).isOne();
            assertThat(roundTrips(relay, client, "SET", "key", VALUE)).isOne();
            hammer(proxy, variant.equals("tee"));
            assertThat(proxy.output().contains("must be trusted")).isEqualTo(variant.equals("tee"));
            assertThat(proxy.output().contains("experimental")).isEqualTo(variant.equals("fhe"));
        }
    }

    @Test
    void theBaselineTakesTwoRoundTrips() throws Exception {
        try (CountedWire relay = new CountedWire(redis.port);
                Proxy proxy = proxy("two-round", relay, "baseline").start();
                Client client = proxy.client()) {
            assertThat(roundTrips(relay, client, "SET", "key", VALUE)).isEqualTo(2);
            assertThat(roundTrips(relay, client, "GET", "key")).isEqualTo(2);
        }
    }

    @Test
    void encryptOnlyFailsTheTestOfByteStatistics() throws Exception {
        try (CountedWire relay = new CountedWire(redis.port);
                Proxy proxy = proxy("encrypt-only", relay, "control").start();
                Client client = proxy.client()) {
            client.call("SET", "key", VALUE);
            assertThat(difference(
                            sample(relay, client, "GET", "key").sent, sample(relay, client, "SET", "key", VALUE).sent))
                    .isGreaterThan(Statistics.ALARM);
        }
    }

    @Test
    void aNodeWithAKeySaysThatItMustBeTrusted() {
        assertThat(node.output()).contains("Nothing is attested", "you must trust this machine");
    }

    /** Every count must be handed out once, and no client may read a count from before its own. */
    private static void hammer(Proxy proxy, boolean killingTheNode) throws Exception {
        int clients = 24;
        int turns = killingTheNode ? 40 : 4;
        Set<Long> counts = ConcurrentHashMap.newKeySet();
        ExecutorService pool = Executors.newFixedThreadPool(clients);
        try {
            Callable<Object> work = () -> {
                try (Client client = proxy.client()) {
                    for (int turn = 0; turn < turns; turn++) {
                        long count = (Long) client.call("INCR", "hot");
                        counts.add(count);
                        assertThat(Long.parseLong(client.text("GET", "hot"))).isGreaterThanOrEqualTo(count);
                    }
                }
                return null;
            };
            List<Future<Object>> results =
                    Stream.generate(() -> pool.submit(work)).limit(clients).toList();
            if (killingTheNode) {
                Await.until("the load is under way", () -> !counts.isEmpty());
                node.kill();
                node.start();
            }
            for (Future<Object> result : results) {
                result.get();
            }
        } finally {
            pool.shutdownNow();
        }
        assertThat(counts).hasSize(clients * turns);
        assertThat(proxy.call("GET", "hot")).isEqualTo("" + clients * turns);
    }

    private static Proxy proxy(String scheme, CountedWire relay, String namespace) {
        return new Proxy(
                "scheme=" + scheme,
                "backend=" + relay.uri(),
                "namespace=" + namespace,
                "block-size=160",
                "key-file=" + folder.resolve("key"),
                "store-timeout=120");
    }

    private static CountedWire.Traffic sample(CountedWire relay, Client client, Object... command) {
        relay.take();
        for (int i = 0; i < SAMPLES; i++) {
            assertThat(client.call(command)).isIn(Client.OK, VALUE);
        }
        return relay.take();
    }

    /** The least of a few tries: a stall of this machine can split one trip in two, but never join two. */
    private static int roundTrips(CountedWire relay, Client client, Object... command) {
        relay.setRoundTrip(Duration.ofMillis(50));
        int least = Integer.MAX_VALUE;
        for (int i = 0; i < 4; i++) {
            relay.take();
            client.call(command);
            least = Math.min(least, relay.take().roundTrips);
        }
        relay.setRoundTrip(Duration.ZERO);
        return least;
    }

    /** Pearson's chi-squared for two samples of one distribution, as a standard normal score. */
    private static double difference(long[] first, long[] second) {
        double ratio = Math.sqrt(
                (double) Arrays.stream(second).sum() / Arrays.stream(first).sum());
        int[] seen = IntStream.range(0, first.length)
                .filter(i -> first[i] + second[i] > 0)
                .toArray();
        double chiSquared = Arrays.stream(seen)
                .mapToDouble(i -> Math.pow(first[i] * ratio - second[i] / ratio, 2) / (first[i] + second[i]))
                .sum();
        double variance = 2.0 / (9 * (seen.length - 1));
        return (Math.cbrt(chiSquared / (seen.length - 1)) - (1 - variance)) / Math.sqrt(variance);
    }
}
