package org.oblivium.schemes;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.oblivium.harness.Client;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;

/** Treebeard's trees on several real Redis servers. */
class TreebeardServersTest {
    private static final int KEYS = 1000;

    @Test
    void eachServerHoldsOneTreeAndEveryKeySurvivesAKill() {
        try (Redis first = new Redis().start();
                Redis second = new Redis().start();
                Proxy proxy = new Proxy("scheme=treebeard", "backend=" + first.uri() + "," + second.uri()).start()) {
            List<Integer> keys = IntStream.range(0, KEYS).boxed().toList();
            try (Client client = proxy.client()) {
                assertThat(client.pipeline(keys.stream()
                                .map(key -> List.of("SET", key, "v" + key))
                                .toList()))
                        .containsOnly(Client.OK);
                assertThat(Double.parseDouble(client.info("treebeard_slots_per_request")))
                        .isBetween(5.0, 40.0);
            }
            proxy.kill();
            try (Client client = proxy.start().client()) {
                assertThat(client.pipeline(
                                keys.stream().map(key -> List.of("GET", key)).toList()))
                        .isEqualTo(keys.stream().map(key -> "v" + key).toList());
            }
            assertThat((Long) first.call("DBSIZE")).isGreaterThan(KEYS).isEqualTo(second.call("DBSIZE"));
        }
    }
}
