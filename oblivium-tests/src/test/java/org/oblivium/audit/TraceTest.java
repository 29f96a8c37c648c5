package org.oblivium.audit;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.harness.Client;
import org.oblivium.harness.Outcome;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.QuickJvm;
import org.oblivium.harness.Redis;
import org.oblivium.proxy.audit.Auditor;
import org.oblivium.proxy.audit.Plan;
import org.oblivium.proxy.audit.report.Report;
import org.oblivium.proxy.audit.trace.Replay;
import org.oblivium.proxy.audit.workload.Workload;
import org.oblivium.spi.SettingException;

/** Traces from MONITOR become the accesses that their commands would make. */
class TraceTest {
    private static final String CLEAN = """
            1700000000.000001 [0 127.0.0.1:50000] "SET" "a" "1"
            1700000000.000002 [0 127.0.0.1:50000] "GET" "b"
            1700000000.000003 [0 127.0.0.1:50000] "INCR" "a"
            1700000000.000004 [1 127.0.0.1:50000] "GET" "a"
            1700000000.000005 [0 127.0.0.1:50000] "MGET" "b" "a"
            """;
    private static final List<String> ACCESSES =
            List.of("WRITE 0 a", "READ 1 b", "UPDATE 0 a", "READ 2 a", "READ 1 b", "READ 0 a");

    @TempDir
    Path folder;

    static Stream<byte[]> spellings() {
        return Stream.of(
                        CLEAN,
                        CLEAN.strip(),
                        "OK\n" + CLEAN,
                        ("OK\n\n" + CLEAN).replace("\n", "\r\n"),
                        CLEAN.replace("\n", "\r"),
                        "\ufeff" + CLEAN,
                        CLEAN.replace("\"a\"", "\"\\x61\""),
                        CLEAN.replace("0 127.0.0.1:50000", "0 lua"),
                        CLEAN.replace("127.0.0.1:50000", "[::1]:50000"),
                        CLEAN.replace("127.0.0.1:50000", "unix:/run/my redis.sock"),
                        "+OK\r\n" + CLEAN.replace("17000", "+17000"))
                .map(text -> text.getBytes(UTF_8));
    }

    @Test
    void aTraceInUtf16IsRefusedWithTheCause() throws IOException {
        Path trace = Files.write(folder.resolve("trace"), ("\ufeff" + CLEAN).getBytes(UTF_16LE));
        assertThatThrownBy(() -> accesses(trace)).hasMessageContaining("saved as UTF-16; save it as UTF-8");
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("spellings")
    void readsEverySpellingLikeACleanTrace(byte[] trace) throws IOException {
        assertThat(accesses(Files.write(folder.resolve("trace"), trace))).isEqualTo(ACCESSES);
    }

    @Test
    void replaysWhatARealRedisPrinted() throws IOException {
        StringBuilder trace = new StringBuilder();
        try (Redis redis = new Redis().start();
                Client monitor = redis.client();
                Client client = redis.client()) {
            trace.append(monitor.text("MONITOR")).append("\r\n");
            client.call("SET", "\"\n\u00ff", "x".repeat(2000));
            client.call("EVAL", "return redis.call('hset', KEYS[1], 'f', 'v')", 1, "h");
            client.call("BLPOP", "empty", "0.01");
            client.call("MULTI");
            client.call("HGET", "h", "f");
            client.call("EXEC");
            client.call("ECHO", "the end");
            while (!trace.toString().contains("the end")) {
                trace.append(monitor.read()).append("\r\n");
            }
        }
        assertThat(accesses(Files.writeString(folder.resolve("trace"), trace)))
                .containsExactly(
                        "WRITE 0 \"\\x0a\\xff", "WRITE 1 \"\\x0a\\xff", "WRITE 2 h", "READ 3 empty", "READ 2 h");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "GET secret",
                "1700000000.1 [0 127.0.0.1:1] \"GET\" \"secret",
                "1700000000.1 [0 127.0.0.1:1] \"GET\" secret",
                "1700000000.1 [16 127.0.0.1:1] \"GET\" \"secret\"",
                "1700000000.1 [0 127.0.0.1:1]"
            })
    void namesAMalformedLineByItsNumberAlone(String line) throws IOException {
        Path trace = Files.writeString(
                folder.resolve("trace"), ("OK\n" + CLEAN + line + "\n" + CLEAN).replace("\n", "\r\n"));
        assertThatThrownBy(() -> accesses(trace))
                .isInstanceOf(SettingException.class)
                .hasMessageContaining("line 7: ")
                .hasMessageNotContaining("secret");
    }

    @Test
    void refusesAnEndlessLineAndAnEmptyTrace() throws IOException {
        Path trace = Files.writeString(folder.resolve("trace"), "x".repeat(17 << 20));
        assertThatThrownBy(() -> accesses(trace)).hasMessageContaining("line 1: a line may have at most");
        Files.writeString(trace, "OK\n");
        assertThatThrownBy(() -> accesses(trace)).hasMessageContaining("has none");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void showsKeyNamesOnlyOnRequestAndAsText(boolean shown) throws IOException {
        Path trace = Files.writeString(folder.resolve("trace"), CLEAN.replace("\"a\"", "\"<script>\\\"ada\\x1b\""));
        List<Workload> workloads = List.of(Replay.of(trace, 1024, 1000, shown, 1));
        Report report =
                Auditor.run(new Plan(Plan.schemesNamed(List.of()), workloads, Map.of(), 16, true, 1), done -> {});
        report.save(folder);
        String page = Files.readString(folder.resolve("report.html"));
        assertThat(page).doesNotContain("<script", "\u001b", "NaN").contains("too short");
        assertThat(page.contains("ada")).isEqualTo(shown);
        assertThat(page.contains("&lt;script&gt;&quot;ada\\x1b")).isEqualTo(shown);
        assertThat(Files.readString(folder.resolve("report.json")).contains("ada"))
                .isEqualTo(shown);
    }

    @Test
    void aMillionLinesFitAHeapThatIsSmallerThanTheFile() throws IOException {
        Path trace = folder.resolve("trace");
        try (Writer out = Files.newBufferedWriter(trace)) {
            for (int line = 0; line < 1_000_000; line++) {
                out.write(
                        "1700000000.000001 [0 127.0.0.1:50000] \"GET\" \"user:" + (line % 3 == 0 ? 0 : line) + "\"\n");
            }
        }
        assertThat(Files.size(trace)).isGreaterThan(48 << 20);
        Outcome audit = Outcome.of(
                Map.of("JAVA_OPTS", QuickJvm.OPTIONS + " -Xmx48m"),
                Proxy.LAUNCHER,
                "audit",
                "--trace",
                trace,
                "--scheme=encrypt-only",
                "--accesses=5000",
                "--out",
                folder);
        assertThat(audit.success())
                .contains("5,000 of the trace's 1,000,000 commands")
                .containsPattern("encrypt-only +\\d+%\\*");
    }

    private static List<String> accesses(Path trace) {
        Workload workload = Replay.of(trace, 1024, 1000, true, 1);
        int[] blocks = workload.sequence().blocks();
        return IntStream.range(0, blocks.length)
                .mapToObj(i -> workload.sequence().kinds()[i] + " " + blocks[i] + " "
                        + workload.keyNames().get(blocks[i]))
                .toList();
    }
}
