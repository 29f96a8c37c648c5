package org.oblivium.shards;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.oblivium.harness.Client;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;
import org.oblivium.harness.RedisBenchmark;
import org.oblivium.harness.Scrape;
import org.oblivium.harness.ServerProcess;

/**
 * Each role's cost for a request, as shards are added. Data and clients grow with the shards, as they would in use. All
 * of a role's shards share one process, whose processor time is thus the role's.
 */
@Tag("benchmark")
@Timeout(value = 30, unit = TimeUnit.MINUTES)
class ShardBenchmarkTest {
    private static final List<String> FIGURES =
            List.of("router us", "router bytes", "stash us", "stash bytes", "ORAM us", "ORAM bytes", "store bytes");
    private static final int BLOCKS_PER_SHARD = 16_384;

    @Test
    void costsGrowByAtMostThirtyPercent() throws IOException {
        double[] one = costs(1);
        List<double[]> more = List.of(costs(2), costs(4));

        for (int i = 0; i < FIGURES.size(); i++) {
            for (double[] costs : more) {
                assertThat(costs[i]).as(FIGURES.get(i)).isLessThan(1.3 * one[i]);
            }
        }
    }

    private static double[] costs(int shards) throws IOException {
        RedisBenchmark load = new RedisBenchmark(10_000 * shards, 1024, 50 * shards, 16);
        try (Redis store = new Redis().start();
                Deployment deployment = new Deployment(
                        store.uri(),
                        List.of("scheme treebeard", "block-size 1024", "capacity " + BLOCKS_PER_SHARD * shards),
                        "router",
                        roles("shard", shards),
                        roles("oram", shards))) {
            int[] metrics = IntStream.generate(ServerProcess::freePort).limit(3).toArray();
            for (int i = 0; i < metrics.length; i++) {
                deployment.nodes.get(i).tuned().with("metrics-port=" + metrics[i], "snapshot-after");
            }
            Proxy router = deployment.start().nodes.get(0);
            load.load(router.port);
            load.rate(router.port, Duration.ofSeconds(25));

            double[] before = totals(deployment, metrics, store);
            long requests = -commands(router);
            double rate = load.rate(router.port, Duration.ofSeconds(8));
            requests += commands(router);
            double[] costs = totals(deployment, metrics, store);
            System.out.printf("%d shards: %.0f/s", shards, rate);
            for (int i = 0; i < costs.length; i++) {
                costs[i] = (costs[i] - before[i]) / requests;
                System.out.printf("; %s %.1f", FIGURES.get(i), costs[i]);
            }
            System.out.println();
            return costs;
        }
    }

    private static String roles(String role, int count) {
        return IntStream.range(0, count).mapToObj(i -> role + "-" + i).collect(Collectors.joining(" "));
    }

    /** A role's bytes are those that it sends to other roles, and those of its Raft log. */
    private static double[] totals(Deployment deployment, int[] metrics, Redis store) {
        DoubleStream.Builder totals = DoubleStream.builder();
        for (int i = 0; i < metrics.length; i++) {
            totals.add(ProcessHandle.of(deployment.nodes.get(i).pid())
                            .orElseThrow()
                            .info()
                            .totalCpuDuration()
                            .orElseThrow()
                            .toNanos()
                    / 1e3);
            totals.add(Scrape.total(metrics[i], "oblivium_peer_bytes_sent_total")
                    + Scrape.total(metrics[i], "oblivium_raft_log_bytes_total"));
        }
        try (Client client = store.client()) {
            totals.add(Long.parseLong(client.info("total_net_input_bytes"))
                    + Long.parseLong(client.info("total_net_output_bytes")));
        }
        return totals.build().toArray();
    }

    private static long commands(Proxy router) {
        try (Client client = router.client()) {
            return Long.parseLong(client.info("total_commands_processed"));
        }
    }
}
