package org.oblivium.endtoend;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.oblivium.harness.Await;
import org.oblivium.harness.Client;
import org.oblivium.harness.Proxy;

/** Clients that write under fire, and remember what was acknowledged. */
final class Ledgers {
    private static final int WRITERS = 6;
    private static final int COLD_KEYS = 300;

    private final Proxy proxy;
    private final int pauseMillis;
    private final List<Writer> writers =
            IntStream.range(0, WRITERS).mapToObj(Writer::new).toList();
    private final AtomicInteger acknowledgements = new AtomicInteger();

    Ledgers(Proxy proxy) {
        this(proxy, 0);
    }

    /** A pause between a writer's commands leaves the processors to a long task beside them. */
    Ledgers(Proxy proxy, int pauseMillis) {
        this.proxy = proxy;
        this.pauseMillis = pauseMillis;
        try (Client client = proxy.client()) {
            assertThat(client.pipeline(IntStream.range(0, COLD_KEYS)
                            .mapToObj(i -> List.of("SET", "cold" + i, value(i)))
                            .toList()))
                    .containsOnly(Client.OK);
        }
    }

    /** Lets this many writes through, does the harm while more are under way, and then stops the writers. */
    void during(int writes, Runnable harm) {
        AtomicBoolean stop = new AtomicBoolean();
        acknowledgements.set(0);
        List<CompletableFuture<Void>> running = writers.stream()
                .map(writer -> CompletableFuture.runAsync(() -> writer.run(stop), task -> new Thread(task).start()))
                .toList();
        try {
            Await.until("the writers are busy", () -> acknowledgements.get() >= writes);
            harm.run();
        } finally {
            stop.set(true);
        }
        running.forEach(CompletableFuture::join);
    }

    /** No acknowledged write is lost, none is torn or applied twice, and untouched keys are intact. */
    void check() {
        Await.until("the proxy serves", () -> !Client.isError(proxy.call("GET", "cold0")));
        try (Client client = proxy.client()) {
            writers.forEach(writer -> writer.check(client));
            assertThat(client.pipeline(IntStream.range(0, COLD_KEYS)
                            .mapToObj(i -> List.of("GET", "cold" + i))
                            .toList()))
                    .isEqualTo(IntStream.range(0, COLD_KEYS)
                            .mapToObj(Ledgers::value)
                            .toList());
        }
    }

    private static String value(int version) {
        return (version + ":").repeat(1 + version * 7 % 40);
    }

    private final class Writer {
        private final String name;
        private int sent;
        private int acknowledged;
        private long countsSent;
        private long countsAcknowledged;

        Writer(int number) {
            name = "writer" + number;
        }

        void run(AtomicBoolean stop) {
            try (Client client = proxy.client()) {
                while (!stop.get()) {
                    Await.pause(pauseMillis);
                    String value = value(++sent);
                    countsSent++;
                    List<Object> replies = client.pipeline(
                            List.of(List.of("INCR", name), List.of("MSET", name + "a", value, name + "b", value)));
                    countsAcknowledged += replies.get(0) instanceof Long ? 1 : 0;
                    if (Client.OK.equals(replies.get(1))) {
                        acknowledged = sent;
                        acknowledgements.incrementAndGet();
                    }
                }
            } catch (UncheckedIOException connectionLost) {
                return;
            }
        }

        void check(Client client) {
            List<?> values = (List<?>) client.call("MGET", name, name + "a", name + "b");
            long count = values.get(0) == null ? 0 : Long.parseLong((String) values.get(0));
            int version = values.get(1) == null ? 0 : Integer.parseInt(((String) values.get(1)).split(":")[0]);
            assertThat(count).isBetween(countsAcknowledged, countsSent);
            assertThat(version).isBetween(acknowledged, sent);
            assertThat(values.subList(1, 3)).isEqualTo(Collections.nCopies(2, version == 0 ? null : value(version)));
            countsSent = count;
            countsAcknowledged = count;
            acknowledged = version;
        }
    }
}
