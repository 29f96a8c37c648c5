package org.oblivium.endtoend;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.oblivium.harness.Await;
import org.oblivium.harness.Cable;
import org.oblivium.harness.Client;
import org.oblivium.harness.Redis;
import org.oblivium.proxy.Oblivium;

/** A proxy inside a program leaves nothing behind that could touch its folder. */
class EmbeddedCloseTest {
    @Test
    void aProxyThatWasClosedWhileItsStoreWasSilentLeavesTheNextOnesJournalAlone() throws IOException {
        try (Redis store = new Redis().start();
                Cable cable = new Cable("127.0.0.1", 0, store.port)) {
            Path folder = store.folder.resolve("state");
            Map<String, String> settings = Map.of(
                    "backend", "redis://127.0.0.1:" + cable.port(),
                    "capacity", "64",
                    "block-size", "16",
                    "store-timeout", "1");
            Set<Thread> others = roundThreads();
            Set<Thread> first;
            try (Oblivium proxy = Oblivium.start(folder, settings);
                    Client client = new Client(proxy.port())) {
                first = roundThreads();
                first.removeAll(others);
                cable.dropsReplies = true;
                assertThat(client.text("GET", "key")).contains("has not answered");
                cable.dropsReplies = false;
            }
            boolean outlived = first.stream().anyMatch(Thread::isAlive);
            try (Oblivium proxy = Oblivium.start(folder, settings);
                    Client client = new Client(proxy.port())) {
                assertThat(client.call("SET", "key", "kept")).isEqualTo(Client.OK);
            }
            Await.until("the first round thread has ended", () -> first.stream().noneMatch(Thread::isAlive));
            try (Oblivium proxy = Oblivium.start(folder, settings);
                    Client client = new Client(proxy.port())) {
                assertThat(client.call("GET", "key")).isEqualTo("kept");
            }
            assertThat(first).hasSize(1);
            assertThat(outlived).as("the round thread outlived close()").isFalse();
        }
    }

    private static Set<Thread> roundThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("oblivium-rounds"))
                .collect(Collectors.toSet());
    }
}
