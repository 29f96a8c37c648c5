package org.oblivium.proxy.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;

/** Throughput does not give the workload away. The mixes take short turns on one proxy, so the machine's drift cancels. */
@Tag("benchmark")
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class MixBenchmarkTest {
    private static final Duration TURN = Duration.ofSeconds(1);
    private static final int WARM_UP_TURNS = 4;
    private static final int TURNS = 12;
    private static final List<Workload> MIXES = List.of(mix(0.5, false), mix(1, false), mix(0.5, true));

    @ParameterizedTest
    @ValueSource(strings = {"waffle", "pancake", "treebeard"})
    void readsAndSkewChangeLittle(String scheme) throws IOException {
        try (Redis store = new Redis().start();
                Proxy proxy =
                        new Proxy("scheme=" + scheme, "backend=" + store.uri(), "capacity=131072", "block-size=1kb")) {
            LoadGenerator.load(MIXES.get(0), proxy.tuned().start().port);
            double[] rates = new double[MIXES.size()];
            LoadGenerator[] clients = new LoadGenerator[MIXES.size()];
            for (int mix = 0; mix < clients.length; mix++) {
                clients[mix] = new LoadGenerator(MIXES.get(mix), proxy.port);
            }
            for (int turn = -WARM_UP_TURNS; turn < TURNS; turn++) {
                for (int mix = 0; mix < clients.length; mix++) {
                    LoadGenerator.Run run = clients[mix].run(TURN);
                    rates[mix] += turn < 0 ? 0 : run.requests() / run.seconds() / TURNS;
                }
            }
            for (LoadGenerator generator : clients) {
                generator.close();
            }
            List<Double> shares = List.of(rates[1] / rates[0], rates[2] / rates[0]);
            System.out.printf(
                    "%s: uniform A %.0f/s; C %.0f%% of that; Zipf A %.0f%%%n",
                    scheme, rates[0], 100 * shares.get(0), 100 * shares.get(1));
            assertThat(shares).allSatisfy(share -> assertThat(share).isBetween(0.9, 1.1));
        }
    }

    private static Workload mix(double readShare, boolean zipf) {
        return new Workload(100_000, 1024, 50, 16, readShare, zipf, 0, Duration.ZERO, TURN);
    }
}
