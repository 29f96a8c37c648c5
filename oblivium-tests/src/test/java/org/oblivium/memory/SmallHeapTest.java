package org.oblivium.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.contract.Seeds;
import org.oblivium.harness.Await;
import org.oblivium.harness.Client;
import org.oblivium.harness.Nodes;
import org.oblivium.harness.Outcome;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;

/**
 * Many clients send random large commands and transactions, and ask for large replies, while the proxy is killed again
 * and again. It never runs out of memory, always starts again with the same heap, and in the end has all its memory back.
 */
class SmallHeapTest {
    private static final String[] SETTINGS = {"capacity=32768", "block-size=4096", "snapshot-after=32mb"};
    private static final int CLIENTS = 24;

    @Test
    void oneProxy() {
        Seeds.forEach(1, seed -> alone("encrypt-only", seed, 2, 50));
    }

    @ParameterizedTest
    @CsvSource({
        "-Xmx256m -XX:+UseStringDeduplication -XX:MaxGCPauseMillis=50, Serial",
        "-Xmx1g,Serial",
        "-XX:MaxRAM=2g,Serial",
        "-Xmx2g -XX:+AlwaysActAsServerClassMachine,G1",
        "-Xmx128m -XX:+UseParallelGC,Parallel"
    })
    void aSmallHeapGetsACollectorThatMovesLargeArraysUnlessOneIsChosen(String options, String collector) {
        assertThat(Outcome.of(Map.of("JAVA_OPTS", options + " -Xlog:gc -version"), Proxy.LAUNCHER, "serve")
                        .success())
                .contains("Using " + collector);
    }

    /** Each of these makes many copies of something that a client has sent once. */
    @Test
    void copiesAreChargedAndIdleClientsHoldNone() {
        String text = "x".repeat(1 << 20);
        List<Client> idle = new ArrayList<>();
        try (Redis store = new Redis().start();
                Proxy proxy = new Proxy("backend=" + store.uri(), "scheme=encrypt-only").with(SETTINGS)) {
            limit(proxy, 128).start();
            try (Client client = proxy.client();
                    Client other = proxy.client()) {
                for (String item : List.of("s", "{ok = s}", "{err = s}", "{big_number = s}")) {
                    assertRefused(client, "local t = {} for i = 1, 500 do t[i] = " + item + " end return t");
                }

                other.call("PSUBSCRIBE", "*".repeat(1 << 20));
                assertRefused(client, "for i = 1, 500 do redis.call('PUBLISH', 'a', 'b') end");

                client.call("SET", "text", text);
                for (int i = 0; i < 150; i++) {
                    idle.add(proxy.client());
                    assertThat(text.equals(idle.get(i).call("GET", "text"))).isTrue();
                }

                client.call("ACL", "SETUSER", "default", "resetkeys");
                assertRefused(client, "for i = 1, 500 do redis.pcall('GET', s) end");
            } finally {
                idle.forEach(Client::close);
            }
            assertAlive(List.of(proxy));
        }
    }

    private static void assertRefused(Client client, String script) {
        Object reply = client.call("EVAL", "local s = string.rep('x', 2^20) " + script, 0);
        assertThat(Client.isError(reply) ? reply.toString() : "a reply that is no error")
                .as(script)
                .matches("-OOM .*\\(memory-budget\\)");
    }

    @Tag("soak")
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    @ParameterizedTest
    @ValueSource(strings = {"waffle", "pancake", "treebeard"})
    void eachSchemeForLonger(String scheme) {
        Seeds.forEach(1, seed -> alone(scheme, seed + 1, 3, 150));
    }

    @Tag("soak")
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    @Test
    void aGroup() throws IOException {
        try (Redis store = new Redis().start();
                Nodes nodes = new Nodes(3, false, "backend=" + store.uri(), "scheme=encrypt-only")) {
            nodes.all.forEach(node -> limit(node.with(SETTINGS), 256));
            nodes.start();
            Seeds.forEach(1, seed -> surge(nodes.all, nodes::leader, new SplittableRandom(seed), 3, 200));
        }
    }

    private static void alone(String scheme, long seed, int kills, int actsPerKill) {
        try (Redis store = new Redis().start();
                Proxy proxy = new Proxy("backend=" + store.uri(), "scheme=" + scheme).with(SETTINGS)) {
            limit(proxy, scheme.equals("pancake") ? 256 : 128).start();
            surge(List.of(proxy), () -> proxy, new SplittableRandom(seed), kills, actsPerKill);
        }
    }

    /** The launcher picks the collector, as it does for users. */
    private static Proxy limit(Proxy proxy, int heapMegabytes) {
        proxy.environment.put("JAVA_OPTS", "-Xmx" + heapMegabytes + "m");
        return proxy;
    }

    private static void surge(
            List<Proxy> nodes, Supplier<Proxy> victims, SplittableRandom random, int kills, int actsPerKill) {
        try (Client client = victims.get().client()) {
            Glutton.prepare(client);
        }
        List<Glutton> gluttons = IntStream.range(0, CLIENTS)
                .mapToObj(i -> new Glutton(nodes.get(i % nodes.size()).port, "c" + i + ":", random.split(), 24 << 20))
                .toList();
        AtomicBoolean stop = new AtomicBoolean();
        List<CompletableFuture<Void>> threads = gluttons.stream()
                .map(glutton -> CompletableFuture.runAsync(
                        () -> {
                            while (!stop.get()) {
                                glutton.act();
                            }
                            glutton.close();
                        },
                        task -> new Thread(task).start()))
                .toList();
        try {
            for (int round = 0; round <= kills; round++) {
                int goal = total(gluttons) + actsPerKill + random.nextInt(actsPerKill / 4);
                Await.until("the clients have had their replies", () -> {
                    assertAlive(nodes);
                    threads.stream().filter(CompletableFuture::isDone).forEach(CompletableFuture::join);
                    return total(gluttons) >= goal;
                });
                if (round < kills) {
                    Proxy victim = victims.get();
                    victim.kill();
                    Nodes.start(List.of(victim));
                }
            }
        } finally {
            stop.set(true);
        }
        threads.forEach(CompletableFuture::join);
        assertAlive(nodes);
        assertThat(gluttons.stream()
                        .map(glutton -> glutton.refused)
                        .mapToInt(AtomicInteger::get)
                        .sum())
                .as("refusals, without which the test has not reached the limit")
                .isPositive();
        for (Glutton glutton : gluttons) {
            int served = glutton.served.get();
            glutton.check();
            assertThat(glutton.served)
                    .as("it is served once the others have gone")
                    .hasValue(served + 1);
            glutton.close();
        }
        try (Client client = victims.get().client()) {
            Await.until("all memory is back", () -> Long.parseLong(client.info("memory_budget_used_bytes")) < 64 << 10);
        }
    }

    private static void assertAlive(List<Proxy> nodes) {
        for (Proxy node : nodes) {
            assertThat(node.isAlive()).as(node::output).isTrue();
            assertThat(node.output()).doesNotContain("OutOfMemory", "internal error");
        }
    }

    private static int total(List<Glutton> gluttons) {
        return gluttons.stream().mapToInt(glutton -> glutton.served.get()).sum();
    }
}
