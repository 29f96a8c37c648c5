package org.oblivium.endtoend;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.harness.Cable;
import org.oblivium.harness.Client;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;

/** Rule D8: a commit of half the heap is replayed and written out. The heap has room for it once, and not twice. */
class ReplayTest {
    private static final int BLOCK_BYTES = 4096;

    @Test
    void aTransactionOfHalfTheHeapIsFinishedAfterACrash() throws IOException {
        replay("encrypt-only", 128, 31);
    }

    @Tag("soak")
    @ParameterizedTest
    @ValueSource(strings = {"waffle", "encrypt-only"})
    void twoOfTheLargestValuesAreFinishedAfterACrash(String scheme) throws IOException {
        replay(scheme, 256, 63);
    }

    private static void replay(String scheme, int heapMebibytes, int valueMebibytes) throws IOException {
        int valueBytes = valueMebibytes << 20;
        List<String> values = List.of(randomText(valueBytes, 1), randomText(valueBytes, 2));
        try (Redis store = new Redis().start();
                Cable cable = new Cable("127.0.0.1", 0, store.port);
                Proxy proxy = new Proxy(
                        "scheme=" + scheme,
                        "backend=redis://127.0.0.1:" + cable.port(),
                        "block-size=" + BLOCK_BYTES,
                        "capacity=" + (2 * valueBytes / BLOCK_BYTES + 16),
                        "snapshot-after=4gb",
                        "store-timeout=1")) {
            String options = proxy.environment.get("JAVA_OPTS");
            proxy.environment.put("JAVA_OPTS", options + " -Xmx2g");
            try (Client client = proxy.start().client()) {
                // The transaction is committed, and none of its blocks reaches the store.
                cable.dropsRequests = true;
                client.pipeline(List.of(
                        List.of("MULTI"), List.of("SET", "k0", values.get(0)), List.of("SET", "k1", values.get(1))));
                assertThat(client.text("EXEC")).contains("outcome of this command is unknown");
            }
            proxy.kill();

            proxy.environment.put("JAVA_OPTS", options + " -Xmx" + heapMebibytes + "m");
            proxy.with("backend=" + store.uri(), "snapshot-after", "store-timeout")
                    .start();
            for (int key = 0; key < values.size(); key++) {
                for (int at : new int[] {0, valueBytes / 2 - 50, valueBytes - 100}) {
                    assertThat(proxy.call("GETRANGE", "k" + key, at, at + 99))
                            .isEqualTo(values.get(key).substring(at, at + 100));
                }
            }
        }
    }

    private static String randomText(int length, long seed) {
        byte[] bytes = new byte[length];
        new SplittableRandom(seed).nextBytes(bytes);
        return new String(bytes, ISO_8859_1);
    }
}
