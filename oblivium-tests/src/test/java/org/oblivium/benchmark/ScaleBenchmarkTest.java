package org.oblivium.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.harness.Client;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;
import org.oblivium.harness.RedisBenchmark;

/** A million keys of 1 KiB against a tenth of them: throughput, heap, and the time to restart. */
@Tag("benchmark")
class ScaleBenchmarkTest {
    private static final RedisBenchmark SMALL = new RedisBenchmark(100_000, 1024, 50, 16);
    private static final RedisBenchmark LARGE = new RedisBenchmark(1_000_000, 1024, 50, 16);
    private static final Duration LENGTH = Duration.ofSeconds(2);
    private static final int TURNS = 7;
    private static final int NAME_BYTES = 16;
    private static final double WAFFLE_CACHE_SHARE = 0.02;

    @ParameterizedTest
    @CsvSource({"waffle, 1g", "pancake, 2g"})
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    void aMillionKeys(String scheme, String heap) {
        try (Redis smallStore = new Redis().start();
                Redis largeStore = new Redis().start();
                Proxy small = loaded(scheme, heap, smallStore, SMALL);
                Proxy large = loaded(scheme, heap, largeStore, LARGE)) {
            List<double[]> turns = new ArrayList<>();
            for (int turn = 0; turn < TURNS; turn++) {
                turns.add(new double[] {SMALL.rate(small.port, LENGTH), LARGE.rate(large.port, LENGTH)});
            }
            turns.sort(Comparator.comparingDouble(rates -> rates[1] / rates[0]));
            double[] median = turns.get(TURNS / 2);
            long cache = cacheBytes(scheme, large);
            long perKey = (large.liveHeapBytes() - cache - small.liveHeapBytes() + cacheBytes(scheme, small))
                            / (LARGE.keys() - SMALL.keys())
                    - NAME_BYTES;
            System.out.printf(
                    "%s: 100k keys %.0f/s; 1M keys %.0f/s (%.0f%%); %d bytes of heap a key, and a cache of %d MiB%n",
                    scheme, median[0], median[1], 100 * median[1] / median[0], perKey, cache >> 20);
            large.kill();
            long journalBytes = Arrays.stream(
                            large.state().resolve("journal").toFile().listFiles())
                    .mapToLong(File::length)
                    .sum();
            long start = System.nanoTime();
            large.start();
            System.out.printf(
                    "restart after SIGKILL: %.1f s, with a journal of %d MiB%n",
                    (System.nanoTime() - start) / 1e9, journalBytes >> 20);
            assertThat(large.call("DBSIZE")).isEqualTo(1_000_000L);
            assertThat(large.call("GET", "key:000000999999")).asString().hasSize(1024);
            assertThat(perKey).isLessThanOrEqualTo(200);
        }
    }

    private static long cacheBytes(String scheme, Proxy proxy) {
        try (Client client = proxy.client()) {
            double blocks = scheme.equals("waffle")
                    ? WAFFLE_CACHE_SHARE * Long.parseLong(client.info("capacity_blocks"))
                    : Double.parseDouble(client.info("pancake_update_cache_blocks"));
            return (long) (blocks * LARGE.valueBytes());
        }
    }

    private static Proxy loaded(String scheme, String heap, Redis store, RedisBenchmark benchmark) {
        int capacity = 2 * Integer.highestOneBit(benchmark.keys());
        Proxy proxy = new Proxy("scheme=" + scheme, "backend=" + store.uri(), "capacity=" + capacity, "block-size=1024")
                .tuned();
        proxy.environment.put("JAVA_OPTS", "-Xmx" + heap);
        benchmark.load(proxy.start().port);
        benchmark.rate(proxy.port, LENGTH.multipliedBy(5));
        return proxy;
    }
}
