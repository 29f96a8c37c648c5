package org.oblivium.shards;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.oblivium.group.Witnesses;
import org.oblivium.harness.Await;
import org.oblivium.harness.Client;
import org.oblivium.harness.Nodes;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;
import org.oblivium.harness.ServerProcess;

/** Replicated shards stay linearizable while routers and leaders die. Under load every ORAM round reads and evicts. */
class ShardFaultsTest {
    @Test
    void treebeardLosesNoBlock() throws IOException {
        List<String> settings = List.of(
                "scheme treebeard",
                "capacity 2048",
                "block-size 64",
                "treebeard.real-slots 4",
                "treebeard.eviction-rate 1",
                "treebeard.top-levels 1");
        try (Redis store = new Redis().start();
                Deployment deployment = new Deployment(
                        store.uri(),
                        settings,
                        "router shard-0 shard-1",
                        "router shard-0 shard-1",
                        "shard-0 shard-1",
                        "oram-0 oram-1",
                        "oram-0 oram-1",
                        "oram-0 oram-1")) {
            List<Proxy> routers = deployment.start().nodes.subList(0, 2);
            survive(
                    deployment,
                    routers,
                    Integer.getInteger("oblivium.faults", 1),
                    "shard-0",
                    "oram-1",
                    "oram-0",
                    "router");
            for (String shard : List.of("shard-0", "shard-1")) {
                assertThat(ServerProcess.run(
                                Proxy.LAUNCHER,
                                "verify",
                                "--proxy",
                                "redis://127.0.0.1:" + deployment.ports.get("c/" + shard)))
                        .contains("1,024 blocks, of which 0 are missing");
            }
        }
    }

    @Test
    void ortoaShardsHaveAStoreEachAndOutliveOneAnother() throws IOException {
        try (Redis first = new Redis().start();
                Redis second = new Redis().start();
                Deployment deployment = new Deployment(
                        first.uri() + "," + second.uri(),
                        List.of("scheme ortoa", "capacity 2048", "block-size 32"),
                        "router shard-1",
                        "shard-0")) {
            Proxy router = deployment.start().nodes.get(0);
            survive(deployment, List.of(router), 1, "shard-0");
            assertThat((List<?>) first.call("KEYS", "oblivium-0:*"))
                    .hasSize(((Long) first.call("DBSIZE")).intValue())
                    .hasSizeGreaterThan(50);
            assertThat((List<?>) second.call("KEYS", "oblivium-1:*"))
                    .hasSize(((Long) second.call("DBSIZE")).intValue())
                    .hasSizeGreaterThan(50);
            loseTheShardThatKeepsTheSessions(router, deployment.nodes.get(1));
        }
    }

    /** The key a is on shard 1, and b on shard 0, where clients that connect while it is up log in and select. */
    private static void loseTheShardThatKeepsTheSessions(Proxy router, Proxy firstShard) {
        try (Client client = router.client();
                Client opening = router.client();
                Client selecting = router.client();
                Client watching = router.client()) {
            Stream.of(client, opening, selecting, watching).forEach(each -> each.call("MSET", "a", 1, "b", 1));
            // A frozen shard still seems to lead, so these commands go to it.
            firstShard.signal("STOP");
            opening.send("MULTI").send("SET", "a", "discarded").send("DISCARD");
            selecting.send("SELECT", 1).send("SET", "a", "for database 1");
            watching.send("WATCH", "b");
            assertThat(List.of(opening.read(), opening.read(), opening.read())).hasToString("[+OK, +QUEUED, +OK]");
            assertThat(selecting.readToEnd()).startsWith("-CLUSTERDOWN").hasLineCount(1);
            assertThat(watching.read()).asString().startsWith("-CLUSTERDOWN");
            assertThat(run(watching, "MULTI; SET b 2; EXEC")).isEqualTo("[+OK, +QUEUED, *null]");
            firstShard.kill();

            assertThat(run(client, "WATCH a; INCR a; MULTI; INCR a; EXEC")).isEqualTo("[+OK, 2, +OK, +QUEUED, *null]");
            assertThat(run(client, "MULTI; INCR a; EXEC; SELECT 1; GET a; UNWATCH; RESET; GET a; PING"))
                    .isEqualTo("[+OK, +QUEUED, [3], +OK, null, +OK, +RESET, 3, +PONG]");
            assertThat(client.text("GET", "b")).startsWith("-CLUSTERDOWN");
        }
    }

    private static String run(Client client, String commands) {
        return client.pipeline(Stream.of(commands.split("; "))
                        .map(line -> List.of(line.split(" ")))
                        .toList())
                .toString();
    }

    @Test
    void localRunsAWholeDeploymentAndTakesItsProcessesWithIt() {
        try (Proxy local = new Proxy("shards=2", "capacity=1024").as("local")) {
            local.spawn();
            Await.until("it serves", () -> {
                assertThat(local.isAlive()).as(local::output).isTrue();
                return local.output().contains("Try: ");
            });
            assertThat(local.call("MSET", "a", 1, "b", 2)).isEqualTo(Client.OK);
            assertThat(local.text("INFO", "oblivium")).contains("scheme:treebeard", "shards:2");
            List<ProcessHandle> children =
                    ProcessHandle.of(local.pid()).orElseThrow().descendants().toList();
            local.kill();
            Await.until(
                    "its children have ended",
                    () -> children.stream()
                            .noneMatch(child -> child.info().command().isPresent()));
        }
    }

    private static void survive(Deployment deployment, List<Proxy> routers, int times, String... victims) {
        try {
            Witnesses witnesses = new Witnesses(routers);
            for (int i = 0; i < times * victims.length; i++) {
                String name = victims[i % victims.length];
                witnesses.during(() -> {
                    Proxy victim = name.equals("router") ? routers.get(1) : deployment.leader(name);
                    victim.kill();
                    if (deployment.nodes.size() > 2) {
                        witnesses.awaitAnswers();
                    }
                    Nodes.start(List.of(victim));
                });
            }
            witnesses.check();
        } catch (AssertionError | RuntimeException e) {
            throw new AssertionError(deployment.output(), e);
        }
    }
}
