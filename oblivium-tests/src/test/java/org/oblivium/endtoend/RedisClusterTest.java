package org.oblivium.endtoend;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.SplittableRandom;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.harness.Await;
import org.oblivium.harness.Client;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;
import org.oblivium.harness.RedisCluster;
import org.oblivium.harness.ServerProcess;

/** A real proxy under load, on a real Redis Cluster whose masters die, fail over and trade slots. */
class RedisClusterTest {
    @AutoClose
    RedisCluster cluster;

    @AutoClose
    final Proxy proxy = new Proxy("snapshot-after=1kb");

    private String backend;

    @Test
    void waffleLosesNothingAndLeavesNothing() {
        Ledgers ledgers = start("waffle", "?tags=12");
        long objects = objects();
        ledgers.during(50, proxy::kill);
        proxy.start();
        migrate(ledgers);
        failOverToAReplicaThatIsBehind(ledgers);
        assertThat(objects()).isEqualTo(objects);
        assertThat(secondWriter()).contains("belongs to another state folder");
    }

    @Tag("soak")
    @Test
    void ortoaLosesNothing() {
        Ledgers ledgers = start("ortoa", "?tags=12");
        ledgers.during(20, proxy::kill);
        proxy.start();
        migrate(ledgers);
        failOverToAReplicaThatIsBehind(ledgers);
    }

    @Tag("soak")
    @ParameterizedTest
    @ValueSource(strings = {"waffle", "pancake", "treebeard", "ortoa", "two-round", "encrypt-only"})
    void everySchemeSurvivesManyKillsAndAWipeGivesOnlyErrors(String scheme) {
        Ledgers ledgers = start(scheme, "", "--appendonly", "yes", "--appendfsync", "always");
        SplittableRandom random = new SplittableRandom(1);
        for (int turn = 0; turn < 8; turn++) {
            boolean proxyDies = turn % 4 != 1;
            Redis master = turn % 2 == 1 ? cluster.masters.get(turn % 3) : null;
            ledgers.during(random.nextInt(20, 120), () -> {
                if (master != null) {
                    master.kill();
                }
                if (proxyDies) {
                    proxy.kill();
                }
                if (master != null) {
                    RedisCluster.awaitUp(master.start());
                }
            });
            if (proxyDies) {
                proxy.start();
            }
            ledgers.check();
        }
        migrate(ledgers);
        failOverToAReplicaThatIsBehind(ledgers);
        refuseOtherWriters(ledgers);

        cluster.masters.get(1).call("FLUSHALL");
        assertThat(proxy.text("GET", "cold1")).startsWith("-ERR").contains("wiped");
    }

    private Ledgers start(String scheme, String options, String... flags) {
        cluster = new RedisCluster(flags);
        backend = cluster.start().uri() + options;
        proxy.with("backend=" + backend, "scheme=" + scheme, "capacity=1024");
        return new Ledgers(proxy.start());
    }

    /** Commands are served at each stage, however long it lasts, and the proxy meets no failure. */
    private void migrate(Ledgers ledgers) {
        Redis from = cluster.masters.get(1);
        int before = proxy.output().length();
        ledgers.during(10, () -> {
            for (String key : cluster.keys(from).subList(0, 3)) {
                cluster.migrate(key, from, cluster.masters.get(2), this::awaitRounds);
            }
        });
        assertThat(proxy.output().substring(before)).doesNotContain("trying again");
    }

    private void failOverToAReplicaThatIsBehind(Ledgers ledgers) {
        Redis master = cluster.masters.get(0);
        Redis replica = cluster.addReplica(master);
        // The master has no password, so a replica that gives one cannot connect again.
        replica.call("CONFIG", "SET", "masterauth", "wrong");
        master.call("CLIENT", "KILL", "TYPE", "replica");
        int before = proxy.output().length();
        ledgers.during(10, () -> {
            awaitRounds();
            cluster.failOver(master, replica);
        });
        check(ledgers);
        assertThat(proxy.output().substring(before)).contains("sending them again");
    }

    private void refuseOtherWriters(Ledgers ledgers) {
        assertThat(secondWriter()).contains("belongs to another state folder");
        try (Proxy second = new Proxy("backend=" + backend)) {
            proxy.kill();
            ServerProcess.run("cp", "-Rp", proxy.state() + "/.", second.state().toString());
            proxy.start();
            assertThat(second.with("capacity").refusal(1)).contains("stale copy");
        }
        check(ledgers);
    }

    private String secondWriter() {
        try (Proxy second = new Proxy("backend=" + backend)) {
            return second.refusal(1);
        }
    }

    private void check(Ledgers ledgers) {
        ledgers.check();
        assertThat(info("lost_blocks")).isZero();
    }

    private void awaitRounds() {
        long enough = info("rounds") + 6;
        Await.until("rounds go on", () -> info("rounds") >= enough);
    }

    private long info(String field) {
        try (Client client = proxy.client()) {
            return Long.parseLong(client.info(field));
        }
    }

    /** The count is taken once two agree, since the last batch may still be on its way to some masters. */
    private long objects() {
        long[] last = {-1};
        Await.until("the store is at rest", () -> {
            long before = last[0];
            last[0] = cluster.masters.stream()
                    .flatMapToLong(
                            master -> cluster.keys(master).stream().mapToLong(key -> (Long) master.call("HLEN", key)))
                    .sum();
            return last[0] == before;
        });
        return last[0];
    }
}
