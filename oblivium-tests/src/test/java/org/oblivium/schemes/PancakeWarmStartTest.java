package org.oblivium.schemes;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.harness.Client;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;

/** A file of key frequencies reaches Pancake's estimate, through the real proxy. */
class PancakeWarmStartTest {
    @ParameterizedTest(name = "with the file: {0}")
    @ValueSource(booleans = {true, false})
    void skewThatTheFileAnnouncesIsNoShift(boolean warm, @TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("frequencies.txt"), "cool 1\nhot 3\n");
        try (Redis store = new Redis().start();
                Proxy proxy = new Proxy("scheme=pancake", "backend=" + store.uri())) {
            if (warm) {
                proxy.with("key-frequencies=" + file);
            }
            try (Client client = proxy.start().client()) {
                assertThat(client.call("MSET", "hot", "h", "cool", "c")).isEqualTo(Client.OK);
                assertThat(client.pipeline(Collections.nCopies(500, List.of("MGET", "hot", "hot", "cool", "hot"))))
                        .containsOnly(List.of("h", "h", "c", "h"));
                assertThat(Double.parseDouble(client.info("pancake_shifts"))).isEqualTo(warm ? 0 : 1);
            }
        }
    }
}
