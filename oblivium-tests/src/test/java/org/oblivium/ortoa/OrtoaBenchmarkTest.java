package org.oblivium.ortoa;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.oblivium.crypto.KeyFile;
import org.oblivium.harness.Client;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;
import org.oblivium.harness.RedisBenchmark;
import org.oblivium.proxy.bench.DelayingRelay;

/** ORTOA against its baseline over a long wire, and against plain Redis on a short one. */
@Tag("benchmark")
class OrtoaBenchmarkTest {
    private static final int[] ROUND_TRIP_MILLIS = {22, 62, 148};
    private static final int CLIENTS = 32;
    private static final int VALUE_BYTES = 160;
    private static final int KEYS = 5000;
    private static final Duration LENGTH = Duration.ofMillis(Long.getLong("oblivium.millis", 3000));

    @TempDir
    Path folder;

    @Test
    void latencyOverALongWire() throws Exception {
        String key = folder.resolve("key").toString();
        KeyFile.create(Path.of(key), new SecureRandom());
        try (Redis redis = new Redis().start();
                NodeProcess node = new NodeProcess(redis, "--key-file", key).start()) {
            double[] baseline = latencies(redis.port, "scheme=two-round", "namespace=two-round");
            double[] lbl = latencies(node.port, "scheme=ortoa", "namespace=lbl");
            double[] tee =
                    latencies(node.port, "scheme=ortoa", "namespace=tee", "ortoa.variant=tee", "key-file=" + key);
            for (int i = 0; i < baseline.length; i++) {
                System.out.printf(
                        Locale.ROOT,
                        "round trip %3d ms: two-round %5.1f ms, lbl %5.1f ms (%.2fx), tee %5.1f ms (%.2fx)%n",
                        ROUND_TRIP_MILLIS[i],
                        baseline[i],
                        lbl[i],
                        baseline[i] / lbl[i],
                        tee[i],
                        baseline[i] / tee[i]);
            }
            for (int i = 0; i < baseline.length; i++) {
                assertThat(baseline[i] / Math.max(lbl[i], tee[i]))
                        .as("at %d ms", ROUND_TRIP_MILLIS[i])
                        .isGreaterThanOrEqualTo(1.5);
            }
        }
    }

    @Test
    void throughputThroughANode() {
        try (Redis store = new Redis().start();
                NodeProcess node = new NodeProcess(store).start()) {
            assertThat(timesSlower(node.port, "through a node", 5)).isLessThanOrEqualTo(150);
        }
    }

    @Test
    void throughputAsAScript() {
        try (Redis store = new Redis().start()) {
            assertThat(timesSlower(store.port, "as a script", 1)).isLessThanOrEqualTo(1000);
        }
    }

    /** The median of some pairs of pipelined runs. Each starts with a probe that also warms the JIT. */
    private static double timesSlower(int storePort, String how, int runs) {
        RedisBenchmark benchmark = new RedisBenchmark(KEYS, VALUE_BYTES, 50, 16);
        try (Redis plain = new Redis().start();
                Proxy proxy = proxy("redis://127.0.0.1:" + storePort, "scheme=ortoa")) {
            benchmark.load(plain.port);
            benchmark.load(proxy.port);
            double[] median = Stream.generate(() -> new double[] {
                        benchmark.rate(plain.port, LENGTH.dividedBy(2)), benchmark.rate(proxy.port, LENGTH)
                    })
                    .limit(runs)
                    .sorted(Comparator.comparingDouble(pair -> pair[0] / pair[1]))
                    .toList()
                    .get(runs / 2);
            System.out.printf(
                    Locale.ROOT,
                    "lbl %s: Redis %.0f/s, proxy %.0f/s, %.0fx%n",
                    how,
                    median[0],
                    median[1],
                    median[0] / median[1]);
            return median[0] / median[1];
        }
    }

    private static double[] latencies(int storePort, String... settings) throws Exception {
        try (DelayingRelay relay = new DelayingRelay(0, storePort, DelayingRelay.Tap.NONE);
                Proxy proxy = proxy("redis://127.0.0.1:" + relay.port(), settings)) {
            new RedisBenchmark(KEYS, VALUE_BYTES, CLIENTS, 1).load(proxy.port);
            meanLatency(proxy, LENGTH.multipliedBy(2));
            double[] latencies = new double[ROUND_TRIP_MILLIS.length];
            for (int i = 0; i < latencies.length; i++) {
                relay.setRoundTrip(Duration.ofMillis(ROUND_TRIP_MILLIS[i]));
                latencies[i] = meanLatency(proxy, LENGTH);
            }
            return latencies;
        }
    }

    /** As in the paper, each client waits for one reply before its next request, and half the requests are writes. */
    private static double meanLatency(Proxy proxy, Duration length) throws Exception {
        long end = System.nanoTime() + length.toNanos();
        String value = "x".repeat(VALUE_BYTES);
        AtomicLong requests = new AtomicLong();
        AtomicLong nanos = new AtomicLong();
        AtomicLong seeds = new AtomicLong();
        Callable<Object> work = () -> {
            SplittableRandom random = new SplittableRandom(seeds.incrementAndGet());
            try (Client client = proxy.client()) {
                for (long start = System.nanoTime(); start - end < 0; start = System.nanoTime()) {
                    String key = String.format("key:%012d", random.nextInt(KEYS));
                    Object reply = random.nextBoolean() ? client.call("GET", key) : client.call("SET", key, value);
                    nanos.addAndGet(System.nanoTime() - start);
                    requests.incrementAndGet();
                    assertThat(reply).isIn(Client.OK, value);
                }
            }
            return null;
        };
        ExecutorService pool = Executors.newFixedThreadPool(CLIENTS);
        try {
            for (Future<Object> result : pool.invokeAll(Collections.nCopies(CLIENTS, work))) {
                result.get();
            }
        } finally {
            pool.shutdownNow();
        }
        return nanos.get() / 1e6 / requests.get();
    }

    private static Proxy proxy(String backend, String... settings) {
        return new Proxy("backend=" + backend, "capacity=8192", "block-size=" + VALUE_BYTES)
                .tuned()
                .with(settings)
                .start();
    }
}
