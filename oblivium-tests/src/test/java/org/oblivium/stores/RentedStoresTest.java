package org.oblivium.stores;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.harness.Await;
import org.oblivium.harness.Certificate;
import org.oblivium.harness.Client;
import org.oblivium.harness.Outcome;
import org.oblivium.harness.Redis;
import org.oblivium.harness.RedisCluster;
import org.oblivium.harness.Scrape;
import org.oblivium.harness.ServerProcess;
import org.oblivium.proxy.Oblivium;

/** Real servers that are set up to behave as rented ones do, under a proxy and under {@code doctor}. */
class RentedStoresTest {
    @TempDir
    Path folder;

    @Test
    void aNodeAtAnAnnouncedAddressMayShowTheSeedsName() {
        Certificate authority = Certificate.authority(folder, "ca");
        Certificate named = authority.issue("store", "EC", "localhost");
        int port = ServerProcess.freePort();
        int otherPort = ServerProcess.freePort();
        try (Redis store = cluster(
                "--tls-port",
                "" + port,
                "--tls-cluster",
                "yes",
                "--tls-auth-clients",
                "no",
                "--cluster-announce-ip",
                "127.0.0.1",
                "--tls-cert-file",
                "" + named.file(),
                "--tls-key-file",
                "" + named.key(),
                "--tls-ca-cert-file",
                "" + authority.file())) {
            String trust = "backend-ca-cert-file=" + authority.file();
            assertThat(store.text("CLUSTER", "SLOTS")).contains("127.0.0.1");
            serves("backend=rediss-cluster://localhost:" + port, trust);
            assertThat(doctor("backend=rediss-cluster://localhost:" + port, trust)
                            .success())
                    .contains("OK    TLS", "already holds a store");
            assertThat(doctor("backend=rediss-cluster://localhost:" + port).output())
                    .contains("Cure: give the provider's authority");

            Certificate other = authority.issue("other", "EC", "other.test");
            assertThat(doctor("backend=rediss-cluster://127.0.0.1:" + port, trust)
                            .output())
                    .contains("Cure: give the store by a name");
            try (Redis impostor = new Redis(
                            "--tls-port",
                            "" + otherPort,
                            "--tls-auth-clients",
                            "no",
                            "--tls-cert-file",
                            "" + other.file(),
                            "--tls-key-file",
                            "" + other.key(),
                            "--tls-ca-cert-file",
                            "" + authority.file())
                    .start()) {
                store.call("CONFIG", "SET", "cluster-announce-tls-port", otherPort);
                Await.until(
                        "it announces the other",
                        () -> doctor("backend=rediss-cluster://localhost:" + port, trust)
                                .output()
                                .contains("FAIL  TLS"));
                assertThat(impostor.call("DBSIZE")).isEqualTo(0L);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"waffle", "ortoa"})
    void aClusterThatWasGivenAsOneServerIsAcceptedAsACluster(String scheme) {
        try (Redis store = cluster()) {
            assertThatThrownBy(() -> serves("backend=" + store.uri(), "scheme=" + scheme))
                    .hasMessageContaining("redis-cluster://");
            serves("backend=redis-cluster://127.0.0.1:" + store.port + "?tags=2", "scheme=" + scheme);
        }
    }

    @Test
    void aClusterWithoutAMapOfSlotsTakesAHashTag() {
        try (Redis store = cluster()) {
            store.call("ACL", "SETUSER", "default", "-cluster");
            assertThat(doctor("backend=" + store.uri()).output()).contains("FAIL  cluster", "{oblivium}");
            assertThat(doctor("backend=redis-cluster://127.0.0.1:" + store.port).output())
                    .contains("FAIL  cluster", "{oblivium}");
            doctor("backend=" + store.uri(), "namespace={shop}").success();
            assertThat(store.call("DBSIZE")).isEqualTo(0L);
            serves("backend=" + store.uri(), "namespace={shop}");
            assertThat(doctor("backend=redis-cluster://127.0.0.1:" + store.port, "namespace={shop}")
                            .complaint(2))
                    .contains("no hash tag");
        }
    }

    @Test
    void oneServerThatWasGivenAsAClusterNeedsNoHashTag() {
        try (Redis store = new Redis().start()) {
            assertThat(doctor("backend=redis-cluster://127.0.0.1:" + store.port).output())
                    .contains("FAIL  cluster", "Cure: give it as redis://")
                    .containsOnlyOnce("give it as")
                    .doesNotContain("hash tag");
        }
    }

    @Test
    void noCommandToAClusterHasMoreArgumentsThanServerlessTakes() {
        try (Redis store = cluster("--slowlog-log-slower-than", "0", "--slowlog-max-len", "10000")) {
            serves(
                    "backend=redis-cluster://127.0.0.1:" + store.port + "?tags=1",
                    "capacity=16384",
                    "waffle.layout=objects");
            assertThat(Pattern.compile("\\((\\d+) more arguments")
                            .matcher(store.text("SLOWLOG", "GET", -1))
                            .results()
                            .mapToInt(more -> 31 + Integer.parseInt(more.group(1)))
                            .max()
                            .orElseThrow())
                    .isBetween(3000, 3999);
        }
    }

    @ParameterizedTest
    @CsvSource({"waffle, redis", "ortoa, redis", "waffle, redis-cluster"})
    void anIdleConnectionThatTheStoreClosesIsNoFailure(String scheme, String kind) {
        int metrics = ServerProcess.freePort();
        try (Redis store = kind.equals("redis") ? new Redis().start() : cluster();
                Oblivium proxy = start(
                        "backend=" + kind + "://127.0.0.1:" + store.port,
                        "scheme=" + scheme,
                        "metrics-port=" + metrics);
                Client client = new Client(proxy.port())) {
            client.call("SET", "a", "b");
            store.call("CONFIG", "SET", "timeout", 1);
            Await.until("it is closed", () -> store.text("INFO", "clients").contains("connected_clients:1\r"));
            Await.pause(200);
            assertThat(client.call("GET", "a")).isEqualTo("b");
            assertThat(Scrape.total(metrics, "oblivium_store_failures_total")).isZero();
        }
    }

    @Test
    void doctorNamesEachFaultWithItsCureAndLeavesNothing() {
        try (Redis store = new Redis("--maxmemory", "64mb", "--maxmemory-policy", "volatile-lru").start()) {
            String backend = "backend=" + store.uri();
            assertThat(doctor(backend).success())
                    .contains(
                            "OK    reach",
                            "WARN  TLS",
                            "OK    permissions",
                            "OK    eviction",
                            "OK    room",
                            "round trip",
                            "OK    request size");

            store.call(
                    "CONFIG",
                    "SET",
                    "maxmemory-policy",
                    "allkeys-lfu",
                    "client-output-buffer-limit",
                    "normal 1500kb 0 0");
            Outcome ill = doctor(backend, "capacity=1000000", "block-size=1024");
            assertThat(ill.complaint(1)).endsWith("failed 3 checks");
            assertThat(ill.output())
                    .contains("FAIL  eviction", "FAIL  room", "Cure: set backend-max-request-size to 1024kb");

            store.call("ACL", "SETUSER", "narrow", "on", ">right-1", "~oblivium:*", "+@all", "-mset", "-getrange");
            assertThat(doctor(backend, "backend-user=narrow", "backend-password=right-1")
                            .output())
                    .contains("it refuses MULTI, MSET, EXEC, GETRANGE");
            assertThat(doctor(backend, "backend-user=narrow", "backend-password=wrong-1")
                            .output())
                    .contains("FAIL  login")
                    .doesNotContain("wrong-1");
            assertThat(store.call("DBSIZE")).isEqualTo(0L);
            store.kill();
            assertThat(doctor(backend).output()).contains("FAIL  reach");
        }
    }

    /** One master with every slot, which like any node refuses keys of several slots in one command. */
    private static Redis cluster(String... flags) {
        Redis node = new Redis(Stream.concat(
                                Stream.of("--cluster-enabled", "yes", "--cluster-port", "" + ServerProcess.freePort()),
                                Stream.of(flags))
                        .toArray(String[]::new))
                .start();
        node.call("CLUSTER", "ADDSLOTSRANGE", 0, 16_383);
        RedisCluster.awaitUp(node);
        return node;
    }

    private static Outcome doctor(String... settings) {
        List<String> words = new ArrayList<>(List.of("doctor", "--capacity=256"));
        Stream.of(settings).forEach(setting -> words.add("--" + setting));
        return Outcome.oblivium(words.toArray());
    }

    private void serves(String... settings) {
        try (Oblivium proxy = start(settings);
                Client client = new Client(proxy.port())) {
            assertThat(client.call("SET", "a", "b")).isEqualTo(Client.OK);
            assertThat(client.call("GET", "a")).isEqualTo("b");
        }
    }

    private Oblivium start(String... settings) {
        Map<String, String> all = new HashMap<>(Map.of("capacity", "256", "block-size", "32"));
        Stream.of(settings).map(setting -> setting.split("=", 2)).forEach(pair -> all.put(pair[0], pair[1]));
        return Oblivium.start(folder.resolve("state"), all);
    }
}
