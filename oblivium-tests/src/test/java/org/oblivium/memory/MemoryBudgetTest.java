package org.oblivium.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.oblivium.memory.Glutton.words;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.oblivium.harness.Await;
import org.oblivium.harness.Client;
import org.oblivium.harness.Redis;
import org.oblivium.proxy.Oblivium;

/** With a budget of 8 MiB, what can fit waits its turn, and what cannot is refused and changes nothing. */
class MemoryBudgetTest {
    private static final String MEGABYTE = "x".repeat(1 << 20);

    @AutoClose
    static final Redis STORE = new Redis().start();

    private static Oblivium proxy;

    private final Client client = new Client(proxy.port());

    @BeforeAll
    static void start(@TempDir Path folder) {
        proxy = Oblivium.start(
                folder,
                Map.of(
                        "backend", STORE.uri(),
                        "scheme", "encrypt-only",
                        "capacity", "20000",
                        "block-size", "1024",
                        "memory-budget", "8mb"));
    }

    @AfterAll
    static void stop() {
        proxy.close();
    }

    @AfterEach
    void allMemoryComesBack() {
        assertThat(client.call("FLUSHALL")).isEqualTo(Client.OK);
        assertThat(client.info("used_blocks")).isEqualTo("0");
        Await.until("all memory is back", () -> used() < 16 << 10);
        client.close();
    }

    static Stream<List<?>> commandsThatCannotFit() {
        return Stream.of(
                List.of("SET", "text", MEGABYTE.repeat(3)),
                List.of("SETRANGE", "text", 6 << 20, "x"),
                List.of("HRANDFIELD", "hash", -4_000_000, "WITHVALUES"),
                List.of("HRANDFIELD", "hash", -10_000, "WITHVALUES"),
                words(List.of("MGET"), 100, "text"),
                words(List.of("HMGET", "hash"), 10_000, "field"),
                words(List.of("COMMAND", "INFO"), 2000, "client"),
                words(List.of("COMMAND", "DOCS"), 4000, "client"),
                List.of("LCS", "short", "text"),
                List.of("EVAL", "redis.call('DEL', 'text') return string.rep('x', 2e7)", 0),
                List.of("EVAL", "redis.call('DEL', 'text') pcall(cjson.encode, {string.rep('x', 3e6)}) return 1", 0),
                List.of("EVAL", "for i = 1, 1e5 do redis.pcall('SET', 'text', i) end", 0));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("commandsThatCannotFit")
    void aCommandThatCannotFitChangesNothing(List<?> command) {
        client.call("MSET", "text", "t".repeat(400_000), "short", "s".repeat(300));
        client.call("HSET", "hash", "field", "h".repeat(900));
        long refusals = Long.parseLong(client.info("memory_budget_refusals"));

        assertThat(brief(client.call(command.toArray()))).matches("-OOM .*\\(memory-budget\\)");
        assertThat(client.call("STRLEN", "text")).isEqualTo(400_000L);
        assertThat(client.info("memory_budget_refusals")).isEqualTo("" + (refusals + 1));
    }

    @Test
    void largeCommandsAndRepliesFromManyClientsTakeTurns() {
        assertThat(together(30, each -> each.call("SET", "key", MEGABYTE))).containsOnly(Client.OK);
        assertThat(together(30, each -> MEGABYTE.equals(each.call("GET", "key"))))
                .containsOnly(true);
        assertThat(client.pipeline(Collections.nCopies(30, List.of("GET", "key"))).stream()
                        .filter(MEGABYTE::equals)
                        .count())
                .isEqualTo(30);
    }

    @Test
    void aReplyOfAnySizeIsSentWholeOrRefused() {
        String text = "t".repeat(20_000);
        client.call("SET", "text", text);
        int count = 200;
        Object reply = client.call(words(List.of("MGET"), count, "text").toArray());
        while (!Client.isError(reply)) {
            assertThat(Collections.nCopies(count, text).equals(reply)).isTrue();
            count += 15;
            reply = client.call(words(List.of("MGET"), count, "text").toArray());
        }
        assertThat(brief(reply)).startsWith("-OOM");
        assertThat(count).isGreaterThan(300);
    }

    @Test
    void openTransactionsLeaveRoomForOthers() {
        try (Client hoarder = new Client(proxy.port())) {
            hoarder.call("MULTI");
            assertThat(hoarder.pipeline(Collections.nCopies(26, List.of("SET", "hoard", "x".repeat(100_000)))))
                    .noneMatch(Client::isError);
            assertThat(client.pipeline(List.of(
                            List.of("MULTI"), List.of("SET", "a", 1), List.of("SET", "b", MEGABYTE), List.of("EXEC"))))
                    .map(MemoryBudgetTest::brief)
                    .containsExactly(
                            "+OK",
                            "+QUEUED",
                            "-OOM open transactions hold too much memory (memory-budget)",
                            "-EXECABORT Transaction discarded because of previous errors.");
            assertThat(client.pipeline(List.of(List.of("MULTI"), List.of("INCR", "a"), List.of("EXEC"))))
                    .endsWith(List.of(1L));
            assertThat(client.call("SET", "b", MEGABYTE)).isEqualTo(Client.OK);
            assertThat((List<?>) hoarder.call("EXEC")).hasSize(26);
        }
    }

    @Test
    void namesThatCannotBeKeptAreRefused() {
        List<Object> names =
                IntStream.range(0, 10_000).<Object>mapToObj(i -> "name" + i).toList();
        for (List<String> command : List.of(List.of("SUBSCRIBE"), List.of("WATCH"), List.of("BLPOP", "0"))) {
            List<Object> words = new ArrayList<>(command);
            words.addAll(1, names);
            assertThat(brief(client.call(words.toArray()))).startsWith("-OOM");
        }
        assertThat(client.pipeline(List.of(List.of("MULTI"), List.of("SET", "a", 1), List.of("EXEC"))))
                .as("the keys were not watched, so the transaction must not run")
                .endsWith(new Client.Tagged('*', null));
    }

    @Test
    void aClientThatDoesNotReadIsClosedWhenOthersNeedItsMemory() {
        client.call("SET", "key", MEGABYTE);
        try (Client deaf = new Client(proxy.port())) {
            deaf.sendRaw("GET key\r\n".repeat(100));
            Await.until("its output has piled up", () -> used() > 4 << 20);
            Await.until("it is gone", () -> client.info("connected_clients").equals("1"));
            assertThat(MEGABYTE.equals(client.call("GET", "key"))).isTrue();
        }
    }

    @Test
    void aClientThatStopsSendingStillGetsAllItsReplies() throws IOException {
        try (Client sender = new Client(proxy.port())) {
            sender.sendRaw(Client.encode(List.of("SET", "key", "x".repeat(300_000)))
                            .repeat(12))
                    .finishSending();
            assertThat(sender.readToEnd()).isEqualTo("+OK\r\n".repeat(12));
        }
    }

    @Test
    void flushingNeedsNoMemoryAndStillTellsWatchers() {
        for (int first = 0; first < 18_000; first += 1000) {
            Stream<Object> pairs =
                    IntStream.range(first, first + 1000).boxed().flatMap(i -> Stream.of("k".repeat(200) + i, i));
            assertThat(client.call(Stream.concat(Stream.of("MSET"), pairs).toArray()))
                    .isEqualTo(Client.OK);
        }
        client.call(words(List.of("RPUSH", "list"), 50, "x".repeat(500)).toArray());
        assertThat(brief(client.pipeline(List.of(List.of("MULTI"), List.of("FLUSHALL"), List.of("EXEC")))
                        .get(2)))
                .as("a transaction must be able to undo it")
                .startsWith("-OOM");
        assertThat(client.call("DBSIZE")).isEqualTo(18_001L);
        try (Client watcher = new Client(proxy.port())) {
            watcher.call("WATCH", "list");
            assertThat(client.call("FLUSHALL")).isEqualTo(Client.OK);
            assertThat(watcher.pipeline(List.of(List.of("MULTI"), List.of("EXEC"))))
                    .endsWith(new Client.Tagged('*', null));
        }
        assertThat(client.info("directory_bytes")).isEqualTo("0");
    }

    private long used() {
        return Long.parseLong(client.info("memory_budget_used_bytes"));
    }

    private static String brief(Object reply) {
        return reply instanceof Client.Tagged ? reply.toString() : "a reply that is no error";
    }

    private static List<Object> together(int count, Function<Client, Object> work) {
        return IntStream.range(0, count)
                .mapToObj(unused -> CompletableFuture.supplyAsync(
                        () -> {
                            try (Client each = new Client(proxy.port())) {
                                return work.apply(each);
                            }
                        },
                        task -> new Thread(task).start()))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();
    }
}
