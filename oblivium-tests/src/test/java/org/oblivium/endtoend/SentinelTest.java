package org.oblivium.endtoend;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.harness.Await;
import org.oblivium.harness.Client;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;
import org.oblivium.harness.Sentinel;
import org.oblivium.harness.ServerProcess;

/** A real proxy under load, on a master that a real sentinel replaces with a replica that is behind. */
class SentinelTest {
    @AutoClose
    final Redis master = new Redis("--repl-diskless-sync-delay", "0");

    @AutoClose
    final Redis replica = new Redis("--replicaof", "127.0.0.1", "" + master.port);

    @AutoClose
    final Sentinel sentinel = new Sentinel();

    @AutoClose
    final Proxy proxy = new Proxy(
            "backend=redis-sentinel://127.0.0.1:" + ServerProcess.freePort() + ",127.0.0.1:" + sentinel.port
                    + "/2#kept",
            "backend-sentinel-password=hush-sentinel",
            "capacity=1024");

    /** Nothing closes the connection to the old master, and the sentinel is stopped before it can demote it. */
    @Test
    void theProxyLeavesAMasterThatWasReplacedAndStillTakesWrites() {
        Ledgers ledgers = startWithALaggingReplica("waffle");
        ledgers.during(60, () -> {
            Await.until("the fail-over starts", () -> Client.OK.equals(ask("FAILOVER", "kept")));
            Await.until("the new master is healed", () -> proxy.output().contains("sending them again"));
            sentinel.kill();
        });
        assertThat(master.text("ROLE")).startsWith("[master");
        master.call("FLUSHALL");
        ledgers.check();
        assertThat(master.text("INFO", "keyspace")).doesNotContain("db2");
        assertThat(replica.text("INFO", "keyspace")).contains("db2");
        assertThat(proxy.output()).doesNotContain("hush");
    }

    @Test
    void ortoaSurvivesTheDeathOfTheMaster() {
        survivesTheDeathOfTheMaster("ortoa");
    }

    @Tag("soak")
    @ParameterizedTest
    @ValueSource(strings = {"waffle", "pancake", "treebeard", "two-round", "encrypt-only"})
    void survivesTheDeathOfTheMaster(String scheme) {
        Ledgers ledgers = startWithALaggingReplica(scheme);
        ledgers.during(40, () -> {
            master.kill();
            assertThat(ask("SET", "kept", "down-after-milliseconds", 1000)).isEqualTo(Client.OK);
            Await.until("the replica is promoted", () -> replica.text("ROLE").startsWith("[master"));
        });
        ledgers.check();
        assertThat(proxy.output()).contains("sending them again");
    }

    private Ledgers startWithALaggingReplica(String scheme) {
        master.start();
        replica.start();
        Await.until("the replica is connected", () -> replica.text("INFO").contains("master_link_status:up"));
        sentinel.start(
                "requirepass hush-sentinel",
                "sentinel monitor kept 127.0.0.1 " + master.port + " 1",
                "sentinel failover-timeout kept 3000");
        Ledgers ledgers = new Ledgers(proxy.with("scheme=" + scheme).start());
        // The master has no password, so a replica that gives one cannot connect again.
        replica.call("CONFIG", "SET", "masterauth", "wrong");
        master.call("CLIENT", "KILL", "TYPE", "replica");
        return ledgers;
    }

    private Object ask(Object... words) {
        try (Client client = sentinel.client()) {
            client.call("AUTH", "hush-sentinel");
            return client.call(
                    Stream.concat(Stream.of("SENTINEL"), Stream.of(words)).toArray());
        }
    }
}
