package org.oblivium.stores;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.harness.Await;
import org.oblivium.harness.Certificate;
import org.oblivium.harness.Client;
import org.oblivium.harness.Redis;
import org.oblivium.harness.Sentinel;
import org.oblivium.harness.ServerProcess;
import org.oblivium.io.Failure;
import org.oblivium.proxy.config.Config;
import org.oblivium.proxy.config.Credentials;
import org.oblivium.spi.SettingException;
import org.oblivium.store.Batch;
import org.oblivium.store.RedisStores;
import org.oblivium.store.Store;
import org.oblivium.store.StoreException;

/** The addresses of clusters and sentinels: their form, and getting in with passwords and TLS. */
class StoreAddressTest {
    private static final byte[] FENCE = new byte[] {1, 2, 3};

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            redis-cluster://                                        | must have the form redis-cluster://
            redis-cluster://:hush@127.0.0.1:7000,                   | must have the form redis-cluster://
            redis-cluster://:hush@127.0.0.1:70000                   | must have the form redis-cluster://
            redis-cluster://:hush@127.0.0.1:7000/1                  | must have the form redis-cluster://
            redis-cluster://:hush                                   | must have the form redis-cluster://
            redis-cluster://:hush/more@127.0.0.1                    | must have the form redis-cluster://
            redis-cluster://:hush@127.0.0.1?tags=many               | must have the form redis-cluster://
            redis-cluster://:hush@127.0.0.1?tags=4097               | tags must be from 1 to 4096
            redis-cluster://:hush@127.0.0.1,redis://127.0.0.1       | a cluster alone
            redis-cluster://a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q       | at most 16 hosts
            redis-sentinel://:hush@127.0.0.1:26379                  | must have the form redis-sentinel://
            redis-sentinel://:hush@127.0.0.1:26379/x#main           | must have the form redis-sentinel://
            """)
    void aBadAddressIsRefusedWithoutItsPassword(String address, String message) {
        assertThatThrownBy(() -> new Config(Map.of("backend", address)))
                .isInstanceOf(SettingException.class)
                .hasMessageContaining(message)
                .hasMessageNotContaining("hush");
    }

    @Test
    void anAddressIsShownWithoutItsPassword() {
        assertThat(new Config(Map.of("backend", "rediss-sentinel://me:hush@[::1],127.0.0.1:5/3#main")).backend())
                .hasToString("rediss-sentinel://[::1],127.0.0.1:5/3#main");
    }

    @Test
    void theNumberOfTagsIsFixedAndOneServerMayGetSentinels() {
        Map<String, String> cluster = fixed("redis-cluster://127.0.0.1", Map.of());
        assertThat(fixed("redis-cluster://[::1]:7000?tags=64", cluster)).isEqualTo(cluster);
        assertThatThrownBy(() -> fixed("redis-cluster://127.0.0.1?tags=8", cluster))
                .hasMessageContaining("must be a redis cluster with tags=64");
        Map<String, String> single = fixed("redis://127.0.0.1", Map.of());
        assertThat(fixed("redis-sentinel://127.0.0.1#main", single)).isEqualTo(single);
    }

    @Test
    void aClusterAndItsSentinelsAreReachedWithTlsAndPasswords() throws StoreException {
        Certificate authority = Certificate.authority(folder, "authority");
        Certificate own = authority.issue("own", "EC", "127.0.0.1");
        List<String> tls = List.of(
                "tls-cert-file " + own.file(), "tls-key-file " + own.key(), "tls-ca-cert-file " + authority.file());
        Map<String, String> access = Map.of(
                "backend-cert-file", "" + own.file(),
                "backend-key-file", "" + own.key(),
                "backend-ca-cert-file", "" + authority.file());
        int nodePort = ServerProcess.freePort();
        int masterPort = ServerProcess.freePort();
        int sentinelPort = ServerProcess.freePort();
        try (Redis node = secured(
                        tls,
                        nodePort,
                        "cluster-enabled yes",
                        "tls-cluster yes",
                        "cluster-port " + ServerProcess.freePort());
                Redis master = secured(tls, masterPort);
                Sentinel sentinel = new Sentinel();
                Client admin = node.client()) {
            admin.call("AUTH", "hush-data");
            admin.call("CLUSTER", "ADDSLOTSRANGE", 0, 16_383);
            sentinel.start(
                    String.join("\n", tls),
                    "tls-port " + sentinelPort,
                    "tls-replication yes",
                    "requirepass hush-sentinel",
                    "sentinel monitor main 127.0.0.1 " + masterPort + " 1");

            String watched = "rediss-sentinel://:hush-data@127.0.0.1:" + sentinelPort + "#main";
            Map<String, String> both = with(access, "backend-sentinel-password", "hush-sentinel");
            assertThat(writeAndRead(watched, both)).isEqualTo(FENCE);
            assertThat(master.text("DBSIZE")).startsWith("-NOAUTH");
            refused(watched, with(access, "backend-sentinel-password", "hush-wrong"), "the sentinel at", "WRONGPASS");
            refused(watched, with(both, "backend-password", "hush-wrong"), "WRONGPASS");
            refused(watched.replace("#main", "#other"), both, "No such master");

            Await.until("the cluster is up", () -> admin.text("CLUSTER", "INFO").contains("cluster_state:ok"));
            String clustered = "rediss-cluster://127.0.0.1:" + ServerProcess.freePort() + ",127.0.0.1:" + nodePort;
            assertThat(writeAndRead(clustered, with(access, "backend-password", "hush-data")))
                    .isEqualTo(FENCE);
            refused(clustered, with(access, "backend-password", "hush-wrong"), "WRONGPASS");
            refused("rediss-cluster://:hush-data@127.0.0.1:" + nodePort, Map.of(), "not signed by a trusted");
            refused("rediss-cluster://:hush-data@127.0.0.1:" + masterPort, access, "cluster support disabled");
            admin.call("ACL", "SETUSER", "plain", "on", ">hush-plain", "~*", "+@all", "-@scripting");
            refused("rediss-cluster://plain:hush-plain@127.0.0.1:" + nodePort, access, "must allow Lua scripts");
        }
    }

    private static Redis secured(List<String> tls, int port, String... more) {
        List<String> lines = new ArrayList<>(tls);
        lines.addAll(List.of("tls-port " + port, "requirepass hush-data"));
        lines.addAll(List.of(more));
        return new Redis(lines.stream()
                        .flatMap(line -> List.of(("--" + line).split(" ", 2)).stream())
                        .toArray(String[]::new))
                .start();
    }

    private static void refused(String address, Map<String, String> access, String... words) {
        assertThatThrownBy(() -> writeAndRead(address, access))
                .isInstanceOfAny(StoreException.class, Failure.class)
                .hasMessageContainingAll(words)
                .hasMessageNotContaining("hush");
    }

    private static byte[] writeAndRead(String address, Map<String, String> access) throws StoreException {
        try (Store store = RedisStores.forObjects(new Credentials(access).store(address), "test")) {
            store.read(new byte[0]);
            store.write(Batch.EMPTY, FENCE);
            return store.read(new byte[0]).fence();
        }
    }

    private static Map<String, String> with(Map<String, String> settings, String name, String value) {
        Map<String, String> more = new HashMap<>(settings);
        more.put(name, value);
        return more;
    }

    private static Map<String, String> fixed(String backend, Map<String, String> remembered) {
        return new Config(Map.of("backend", backend)).layout(remembered).fixed();
    }
}
