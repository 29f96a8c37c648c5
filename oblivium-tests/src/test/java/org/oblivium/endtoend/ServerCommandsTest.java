package org.oblivium.endtoend;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.tools.attach.VirtualMachine;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.oblivium.harness.Await;
import org.oblivium.harness.Client;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.ServerProcess;

/** Commands whose effects a comparison of replies cannot show. */
class ServerCommandsTest {
    private static final int METRICS_PORT = ServerProcess.freePort();

    @AutoClose
    static final Proxy PROXY = new Proxy("metrics-port=" + METRICS_PORT).start();

    @AutoClose
    final Client client = PROXY.client();

    @BeforeEach
    void empty() {
        client.call("FLUSHALL");
    }

    @Test
    void infoShowsTheSchemeAndTheConnectionsOwnWrites() {
        long rounds = Long.parseLong(client.info("rounds"));
        List<Object> replies =
                client.pipeline(List.of(List.of("SET", "a", "x".repeat(65), "EX", 100), List.of("INFO")));
        assertThat(replies.get(1).toString().lines())
                .contains(
                        "scheme:waffle",
                        "capacity_blocks:4096",
                        "used_blocks:2",
                        "rounds:" + (rounds + 1),
                        "waffle_alpha:12285",
                        "waffle_beta:33",
                        "db0:keys=1,expires=1,avg_ttl=0");
    }

    @Test
    void expiredKeysGoWithoutBeingAskedForAndTheStoreSeesNothing() {
        client.pipeline(IntStream.range(0, 100)
                .mapToObj(i -> List.of("SET", i, "old", "PX", 300))
                .toList());
        String rounds = client.info("rounds");
        Await.until("all have gone", () -> client.info("used_blocks").equals("0"));
        assertThat(client.info("rounds")).isEqualTo(rounds);
        assertThat(client.call("APPEND", 1, "new")).isEqualTo(3L);
        assertThat(client.call("TTL", 1)).isEqualTo(-1L);
    }

    @Test
    void aScanFindsEveryKeyThatIsThereThroughout() {
        client.pipeline(IntStream.range(0, 600)
                .mapToObj(i -> List.of("SET", (i % 2 == 0 ? "stays" : "goes") + i / 2, "x"))
                .toList());
        Set<Object> seen = new HashSet<>();
        Object cursor = "0";
        int turn = 0;
        do {
            List<?> reply = (List<?>) client.call("SCAN", cursor, "MATCH", "stays*", "COUNT", 7);
            seen.addAll((List<?>) reply.get(1));
            cursor = reply.get(0);
            client.call("RENAME", "goes" + turn, "stays" + (299 - turn));
            client.call("SET", "new" + turn++, "x");
        } while (!cursor.equals("0"));
        assertThat(seen).hasSize(300);
    }

    @Test
    void aPauseHoldsWritesUntilItIsLifted() {
        try (Client writer = PROXY.client()) {
            client.call("CLIENT", "PAUSE", 1_000_000, "WRITE");
            writer.send("SET", "a", "1");
            Await.until(
                    "the write has arrived", () -> client.text("CLIENT", "LIST").contains("cmd=set"));
            assertThat(client.call("GET", "a")).isNull();
            client.call("CLIENT", "UNPAUSE");
            assertThat(writer.read()).isEqualTo(Client.OK);
        }
    }

    @Test
    void aClientCanBeKilledOrTimeOut() {
        try (Client victim = PROXY.client();
                Client idler = PROXY.client()) {
            assertThat(client.call("CLIENT", "KILL", "ID", victim.call("CLIENT", "ID")))
                    .isEqualTo(1L);
            assertThat(victim.readToEnd()).isEmpty();
            assertThat(idler.call("CONFIG", "SET", "timeout", 1)).isEqualTo(Client.OK);
            assertThat(idler.readToEnd()).isEmpty();
        } finally {
            PROXY.call("CONFIG", "SET", "timeout", 0);
        }
    }

    @Test
    void subscriptionsAreConfirmedThoughRepliesAreOff() {
        client.send("CLIENT", "REPLY", "OFF").send("ECHO", "unheard");
        assertThat(client.call("SUBSCRIBE", "news")).isEqualTo(List.of("subscribe", "news", 1L));
    }

    @Test
    void infoCountsErrorsByCode() {
        client.call("CONFIG", "RESETSTAT");
        client.call("EVALSHA", "0", 0);
        client.call("EVALSHA", "0", 0);
        assertThat(client.info("errorstat_NOSCRIPT")).isEqualTo("count=2");
    }

    @Test
    void configChangesAllOrNothing() {
        assertThat(client.text("CONFIG", "SET", "save", "60 1", "capacity", 5)).contains("can't set immutable config");
        assertThat(client.call("CONFIG", "GET", "save")).isEqualTo(List.of("save", ""));
        assertThat(client.call("CONFIG", "SET", "save", "60 1", "appendonly", "yes"))
                .isEqualTo(Client.OK);
        assertThat(client.call("CONFIG", "GET", "save", "capacity"))
                .isEqualTo(List.of("capacity", "4096", "save", "60 1"));
        assertThat(client.text("CONFIG", "REWRITE")).startsWith("-ERR Oblivium does not write");
    }

    @Test
    void everyMeterIsScrapedAndDocumentedAndHoldsNoKey() throws IOException {
        client.call("SET", "secret-key", "secret-value");
        String scrape;
        try (InputStream in = URI.create("http://127.0.0.1:" + METRICS_PORT + "/metrics")
                .toURL()
                .openStream()) {
            scrape = new String(in.readAllBytes(), UTF_8);
        }
        assertThat(scrape)
                .doesNotContain("secret")
                .containsPattern("oblivium_command_duration_seconds_count\\{command=\"set\"} [1-9]")
                .containsPattern("oblivium_commit_duration_seconds_count [1-9]")
                .containsPattern("oblivium_store_objects_read_total [1-9]")
                .contains("oblivium_waffle_alpha 12285");
        Set<String> scraped = matches("# TYPE (oblivium_\\w+)", scrape);
        scraped.removeIf(name -> name.endsWith("_max") || name.startsWith("oblivium_waffle"));
        String[] page =
                Files.readString(Proxy.ROOT.resolve("docs/monitoring.md")).split("## Groups");
        assertThat(scraped.remove("oblivium_raft_has_leader")).isTrue();
        assertThat(matches("\\| `(oblivium_\\w+)` \\|", page[0])).isEqualTo(scraped);
    }

    @Test
    void metersAreVisibleOverJmx() throws Exception {
        client.call("SET", "a", "x");
        VirtualMachine machine = VirtualMachine.attach(Long.toString(PROXY.pid()));
        try (JMXConnector jmx = JMXConnectorFactory.connect(new JMXServiceURL(machine.startLocalManagementAgent()))) {
            ObjectName used = new ObjectName("oblivium:name=obliviumBlocksUsed,type=gauges");
            assertThat(jmx.getMBeanServerConnection().queryNames(new ObjectName("oblivium:*"), null))
                    .contains(used);
            assertThat(jmx.getMBeanServerConnection().getAttribute(used, "Value"))
                    .isEqualTo(1.0);
        } finally {
            machine.detach();
        }
    }

    private static Set<String> matches(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .collect(Collectors.toCollection(TreeSet::new));
    }
}
