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
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;
import org.oblivium.harness.RedisBenchmark;

/** Waffle with a million keys of 1 KiB in a heap of 1 GiB, against a tenth of the keys and against plain Redis. */
@Tag("benchmark")
class ScaleBenchmarkTest {
    private static final RedisBenchmark SMALL = new RedisBenchmark(100_000, 1024, 50, 16);
    private static final RedisBenchmark LARGE = new RedisBenchmark(1_000_000, 1024, 50, 16);
    private static final Duration LENGTH = Duration.ofSeconds(5);

    @Test
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    void aMillionKeys() {
        try (Redis plain = new Redis().start();
                Redis smallStore = new Redis().start();
                Redis largeStore = new Redis().start();
                Proxy small = loaded(smallStore, 1 << 17, SMALL);
                Proxy large = loaded(largeStore, 1 << 20, LARGE)) {
            SMALL.load(plain.port);
            List<double[]> turns = new ArrayList<>();
            for (int turn = 0; turn < 3; turn++) {
                turns.add(new double[] {
                    SMALL.rate(plain.port, LENGTH), SMALL.rate(small.port, LENGTH), LARGE.rate(large.port, LENGTH)
                });
            }
            turns.sort(Comparator.comparingDouble(rates -> rates[2] / rates[1]));
            double[] median = turns.get(1);
            System.out.printf(
                    "plain Redis %.0f/s; 100k keys %.0f/s (%.1fx slower); 1M keys %.0f/s (%.0f%% of 100k)%n",
                    median[0], median[1], median[0] / median[1], median[2], 100 * median[2] / median[1]);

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
        }
    }

    private static Proxy loaded(Redis store, int capacity, RedisBenchmark benchmark) {
        Proxy proxy = new Proxy("backend=" + store.uri(), "capacity=" + capacity, "block-size=1024").tuned();
        proxy.environment.put("JAVA_OPTS", "-Xmx1g");
        benchmark.load(proxy.start().port);
        benchmark.rate(proxy.port, LENGTH);
        return proxy;
    }
}
