package org.oblivium.endtoend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.oblivium.harness.Await;
import org.oblivium.harness.Client;
import org.oblivium.harness.Outcome;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;
import org.oblivium.harness.ServerProcess;
import org.oblivium.io.Failure;
import org.oblivium.proxy.Oblivium;

/** The probes, the alerts and {@code status}, on proxies that run inside this program. */
class MonitoringTest {
    private final int metricsPort = ServerProcess.freePort();

    @TempDir
    Path folder;

    @Test
    void theAlertsAndTheDashboardUseMetricsThatAreScraped() throws IOException {
        Path files = Proxy.ROOT.resolve("docker/monitoring");
        Set<String> used = Pattern.compile("\\b(oblivium|jvm)_\\w+")
                .matcher(Files.readString(files.resolve("alerts.yml"))
                        + Files.readString(files.resolve("dashboard.json")))
                .results()
                .map(MatchResult::group)
                .collect(Collectors.toCollection(TreeSet::new));
        assertThat(used).contains("oblivium_reply_latency_seconds_bucket", "oblivium_raft_has_leader");

        for (String scheme : List.of("treebeard", "pancake")) {
            try (Oblivium proxy = start(scheme, "embedded");
                    Client client = new Client(proxy.port())) {
                client.call("SET", "a", "b");
                String scrape = get("/metrics");
                assertThat(scrape)
                        .contains(
                                "oblivium_reply_latency_seconds_bucket{le=\"+Inf\"} 1",
                                "oblivium_round_duration_seconds_bucket{le=\"0.001\"}");
                scrape.lines().forEach(line -> used.remove(line.split("[{ ]")[0]));
            }
        }
        assertThat(used).isEmpty();
    }

    @Test
    void readinessFollowsTheStoreAndHealthDoesNot() {
        try (Redis store = Redis.durable().start();
                Oblivium proxy = start("waffle", store.uri());
                Client client = new Client(proxy.port())) {
            String uri = "redis://127.0.0.1:" + proxy.port();
            client.call("SET", "a", "b", "EX", 9000);
            assertThat(get("/ready")).startsWith("200");
            assertThat(get("/nonsense")).startsWith("404");
            assertThat(Outcome.oblivium("status", "--proxy", uri).success())
                    .contains(", serving", "1 of 256 used (0.4%)", "1, of which 1 expire", "waffle_alpha");

            store.signal("STOP");
            assertThat(client.text("GET", "a")).startsWith("-ERR");
            Await.until("it is not ready", () -> get("/ready").startsWith("503"));
            assertThat(get("/health")).startsWith("200");
            assertThat(Outcome.oblivium("status", "--proxy", uri).complaint(1))
                    .contains("cannot serve commands: the store");

            store.signal("CONT");
            Await.until("it is ready again", () -> get("/ready").startsWith("200"));
        }
    }

    @Test
    void anEmbeddedProxyKeepsItsDataAndLetsGoOfItsFolder() {
        try (Oblivium proxy = start("waffle", "embedded");
                Client client = new Client(proxy.port())) {
            client.call("SET", "kept", "yes");
            assertThatThrownBy(() -> start("waffle", "embedded"))
                    .isInstanceOf(Failure.class)
                    .hasMessageContaining("in use");
        }
        assertThatThrownBy(() -> Oblivium.start(folder.resolve("waffle"), Map.of("capacity", "512")))
                .hasMessageContaining("capacity must be 256");
        assertThatThrownBy(() -> Oblivium.start(folder, Map.of("capcity", "512")))
                .hasMessageContaining("the nearest is capacity");
        try (Oblivium proxy = start("waffle", "embedded");
                Client client = new Client(proxy.port())) {
            assertThat(client.call("GET", "kept")).isEqualTo("yes");
            assertThat(client.send("SHUTDOWN").readToEnd()).isEmpty();
        }
    }

    private Oblivium start(String scheme, String backend) {
        return Oblivium.start(
                folder.resolve(scheme),
                Map.of(
                        "scheme",
                        scheme,
                        "backend",
                        backend,
                        "capacity",
                        "256",
                        "block-size",
                        "32",
                        "store-timeout",
                        "1",
                        "metrics-port",
                        "" + metricsPort));
    }

    /** The status code, a line break and the body. */
    private String get(String path) {
        try (Client http = new Client(metricsPort)) {
            return http.sendRaw("GET " + path + " HTTP/1.0\r\n\r\n")
                    .readToEnd()
                    .replaceFirst("(?s)^\\S+ (\\d+).*?\r\n\r\n", "$1\n");
        }
    }
}
