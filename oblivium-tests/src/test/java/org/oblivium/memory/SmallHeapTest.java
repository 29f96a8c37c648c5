package org.oblivium.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.contract.Seeds;
import org.oblivium.harness.Await;
import org.oblivium.harness.Client;
import org.oblivium.harness.Nodes;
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

    @Tag("soak")
    @ParameterizedTest
    @ValueSource(strings = {"waffle", "pancake", "treebeard"})
    void eachSchemeForLonger(String scheme) {
        Seeds.forEach(1, seed -> alone(scheme, seed + 1, 3, 150));
    }

    @Tag("soak")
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

    /** It gets the collector that users get, which wastes the most on large arrays. */
    private static Proxy limit(Proxy proxy, int heapMegabytes) {
        proxy.environment.put("JAVA_OPTS", " -XX:+UseG1GC -Xmx" + heapMegabytes + "m");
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
