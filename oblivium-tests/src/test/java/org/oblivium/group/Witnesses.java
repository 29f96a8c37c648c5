package org.oblivium.group;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.oblivium.harness.Await;
import org.oblivium.harness.Client;
import org.oblivium.harness.ServerProcess;

/** Clients on every node that use a few strings at once, and record what they see. */
public final class Witnesses {
    private static final int CLIENTS_PER_NODE = 2;
    private static final int KEYS = 3;
    private static final int ANSWERS_AROUND_A_FAULT = 40;
    private static final int COLD_KEYS = 200;

    private final List<? extends ServerProcess> nodes;
    private final Map<String, History> histories = new ConcurrentHashMap<>();
    private final AtomicLong answers = new AtomicLong();
    private final AtomicLong serial = new AtomicLong();
    private int episode;

    /** Until this time the clients are eager. Each harm and each repair begins then, and a restart gets the cores after it. */
    private volatile long eagerUntil;

    /** Also writes keys that nobody touches again. */
    public Witnesses(List<? extends ServerProcess> nodes) {
        this.nodes = nodes;
        insist(IntStream.range(0, COLD_KEYS)
                .mapToObj(i -> List.of("SET", "cold" + i, cold(i)))
                .toList());
    }

    /** Does the harm under load. The harm must end by repairing what it has done. */
    public void during(Runnable harm) {
        episode++;
        AtomicBoolean stop = new AtomicBoolean();
        List<CompletableFuture<Void>> clients = IntStream.range(0, CLIENTS_PER_NODE * nodes.size())
                .mapToObj(i -> CompletableFuture.runAsync(
                        () -> work(nodes.get(i % nodes.size()), new SplittableRandom(episode * 100L + i), stop),
                        task -> new Thread(task).start()))
                .toList();
        try {
            awaitAnswers();
            harm.run();
            awaitAnswers();
        } finally {
            stop.set(true);
        }
        clients.forEach(CompletableFuture::join);
    }

    /** Waits until the clients are being served. */
    public void awaitAnswers() {
        eagerUntil = Long.MAX_VALUE;
        long target = answers.get() + ANSWERS_AROUND_A_FAULT;
        Await.until("the clients are served", () -> answers.get() >= target);
        eagerUntil = System.currentTimeMillis() + 1000;
    }

    /** Reads every key once more, and checks each history and the untouched keys. */
    public void check() {
        histories.forEach((key, history) -> {
            long start = System.nanoTime();
            Object last = insist(List.of(List.of("GET", key))).get(0);
            history.add(History.Kind.GET, "", Objects.requireNonNullElse(last, ""), start, System.nanoTime());
            assertThat(history.linearizable())
                    .as(() -> key + " is linearizable:\n" + history)
                    .isTrue();
        });
        assertThat(insist(IntStream.range(0, COLD_KEYS)
                        .mapToObj(i -> List.of("GET", "cold" + i))
                        .toList()))
                .isEqualTo(
                        IntStream.range(0, COLD_KEYS).mapToObj(Witnesses::cold).toList());
    }

    private List<Object> insist(List<List<String>> commands) {
        AtomicReference<List<Object>> replies = new AtomicReference<>();
        Await.until("no reply is an error", () -> {
            try (Client client = nodes.get(0).client()) {
                replies.set(client.pipeline(commands));
                return replies.get().stream()
                        .noneMatch(reply -> Client.isError(reply)
                                && reply.toString().matches("-(CLUSTERDOWN|LOADING).*|.*unknown"));
            }
        });
        return replies.get();
    }

    private static String cold(int number) {
        return ("cold " + number).repeat(1 + number % 12);
    }

    private void work(ServerProcess node, SplittableRandom random, AtomicBoolean stop) {
        while (!stop.get()) {
            try (Client client = node.client()) {
                while (!stop.get()) {
                    Await.pause(operate(client, random) && System.currentTimeMillis() < eagerUntil ? 5 : 100);
                }
            } catch (UncheckedIOException down) {
                Await.pause(100);
            }
        }
    }

    private boolean operate(Client client, SplittableRandom random) {
        String key = "episode" + episode + "-" + random.nextInt(KEYS);
        History history = histories.computeIfAbsent(key, unused -> new History());
        History.Kind kind = List.of(
                        History.Kind.GET, History.Kind.GET, History.Kind.APPEND, History.Kind.APPEND, History.Kind.SET)
                .get(random.nextInt(5));
        String argument = serial.incrementAndGet() + ",";
        long start = System.nanoTime();
        Object reply;
        try {
            reply = kind == History.Kind.GET ? client.call("GET", key) : client.call(kind, key, argument);
        } catch (UncheckedIOException lost) {
            doubt(history, kind, argument, start);
            throw lost;
        }
        if (Client.isError(reply)) {
            assertThat(reply).asString().matches("-(CLUSTERDOWN|LOADING|ERR the store) .*");
            // Any other error promises that the command had no effect.
            if (reply.toString().endsWith("unknown")) {
                doubt(history, kind, argument, start);
            }
            return false;
        }
        history.add(
                kind,
                argument,
                kind == History.Kind.SET ? null : Objects.requireNonNullElse(reply, ""),
                start,
                System.nanoTime());
        answers.incrementAndGet();
        return true;
    }

    private static void doubt(History history, History.Kind kind, String argument, long start) {
        if (kind != History.Kind.GET) {
            history.add(kind, argument, null, start, History.NEVER);
        }
    }
}
