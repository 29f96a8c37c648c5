package org.oblivium.endtoend;

import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.RedisClient;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.oblivium.harness.Await;
import org.oblivium.harness.Client;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;
import org.oblivium.harness.ServerProcess;

/** The wire, with real Redis as the oracle where it has the same limits. */
class ProtocolTest {
    @AutoClose
    static final Redis REDIS = new Redis().start();

    @AutoClose
    static final Proxy PROXY = new Proxy().start();

    static Stream<String> conversations() {
        return Stream.of(
                "*x\r\n",
                "*99999999999\r\n",
                "*1\r\n:5\r\n",
                "*1\r\n\r\n",
                "*1\r\n$-5\r\n",
                "*1\r\n$9999999999999\r\n",
                "*1\r\n$01\r\n",
                "GET \"unclosed\r\n",
                "GET 'a'b\r\n",
                "x".repeat(65_540),
                "*" + "1".repeat(65_540),
                "*1\r\n$" + "1".repeat(65_540),
                "SET a 1\r\nINCR a\r\n*1\r\n!\r\nINCR a\r\n",
                "*-7\r\n*0\r\n\r\n  \r\nECHO \"\\x41\\t\\q\"\nECHO a\"b c\"\r\nQUIT\r\n",
                "SET a 1\r\nINCR a\r\nQUIT\r\nINCR a\r\n",
                "CLIENT REPLY SKIP\r\nSET a 1\r\nINCR a\r\nCLIENT REPLY OFF\r\nINCR a\r\nCLIENT REPLY ON\r\nGET a\r\nQUIT\r\n",
                "POST / HTTP/1.1\r\nHost: x\r\n\r\nPING\r\n");
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("conversations")
    void endsAsRedisWouldAndHarmsNoOtherClient(String input) {
        try (Client bystander = PROXY.client();
                Client proxy = PROXY.client();
                Client redis = REDIS.client()) {
            assertThat(proxy.sendRaw(input).readToEnd())
                    .isEqualTo(redis.sendRaw(input).readToEnd());
            assertThat(bystander.call("GET", "a")).isEqualTo(REDIS.call("GET", "a"));
        }
    }

    @Test
    void commandsThatHaveArrivedRunEvenIfTheClientLeaves() throws IOException {
        try (Client client = PROXY.client()) {
            assertThat(client.sendRaw("SET left 1\r\nINCR left\r\n")
                            .finishSending()
                            .readToEnd())
                    .isEqualTo("+OK\r\n:2\r\n");
        }
        PROXY.client().sendRaw("INCR left\r\nINCR left\r\n").close();
        Await.until("both have run", () -> "4".equals(PROXY.call("GET", "left")));
    }

    @Test
    void aClientMaySendALongPipelineBeforeItReadsAnything() {
        try (Client client = PROXY.client()) {
            client.sendRaw("INCR long\r\nECHO x\r\n".repeat(20_000));
            for (long i = 1; i <= 20_000; i++) {
                assertThat(List.of(client.read(), client.read())).isEqualTo(List.of(i, "x"));
            }
        }
    }

    @Test
    void aPasswordGuardsEverything() {
        try (Proxy proxy = new Proxy("requirepass=secret").start();
                Redis redis = new Redis("--requirepass", "secret").start()) {
            for (String input : List.of(
                    "GET a\r\nHELLO 3\r\nnonsense\r\nAUTH wrong\r\nHELLO 2 AUTH default wrong\r\nAUTH secret\r\nSET a 1\r\nRESET\r\nGET a\r\nQUIT\r\n",
                    "AUTH default secret\r\n" + Client.encode(List.of("ECHO", "x".repeat(20_000))) + "QUIT\r\n",
                    "*11\r\n",
                    "*1\r\n$20000\r\n")) {
                try (Client ours = proxy.client();
                        Client theirs = redis.client()) {
                    assertThat(ours.sendRaw(input).readToEnd())
                            .isEqualTo(theirs.sendRaw(input).readToEnd());
                }
            }
        }
    }

    @Test
    void realClientsWork() {
        assertThat(ServerProcess.run("redis-cli", "-3", "-p", "" + PROXY.port, "set", "cli", "hello"))
                .isEqualTo("OK\n");
        RedisClient lettuce = RedisClient.create("redis://127.0.0.1:" + PROXY.port);
        try (lettuce;
                var connection = lettuce.connect()) {
            assertThat(connection.sync().get("cli")).isEqualTo("hello");
            assertThat(connection.sync().clientInfo()).contains("resp=3");
        }
    }
}
