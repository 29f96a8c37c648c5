package org.oblivium.schemes;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.oblivium.harness.Await;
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
            assertThat((Long) first.call("DBSIZE")).isGreaterThan(200).isEqualTo(second.call("DBSIZE"));
        }
    }

    @Test
    void aBucketThatIsDamagedInAnyWayCostsOnlyItsOwnBlocksAndARefusedReadCostsNone() {
        try (Redis store = new Redis().start();
                Proxy proxy = new Proxy(
                                "scheme=treebeard",
                                "backend=" + store.uri(),
                                "capacity=1024",
                                "treebeard.real-slots=4",
                                "store-timeout=1")
                        .start();
                Client client = proxy.client()) {
            client.pipeline(IntStream.range(0, KEYS)
                    .mapToObj(key -> List.of("SET", key, "v" + key))
                    .toList());
            List<List<Object>> reads = IntStream.range(0, KEYS)
                    .mapToObj(key -> List.<Object>of("GET", key))
                    .toList();

            store.call("ACL", "SETUSER", "default", "-getrange");
            assertThat(client.text("GET", 0)).contains("NOPERM");
            store.call("ACL", "SETUSER", "default", "+getrange");
            Await.until("it serves again", () -> !Client.isError(client.call("GET", 0)));
            assertThat(client.pipeline(reads)).noneMatch(Client::isError);

            Await.pause(300);
            List<?> buckets = ((List<?>) store.call("KEYS", "*"))
                    .stream()
                            .filter(name -> !name.equals("oblivium:fence"))
                            .limit(60)
                            .toList();
            for (int i = 0; i < buckets.size(); i += 3) {
                store.call("DEL", buckets.get(i), buckets.get(i + 1));
                store.call("RPUSH", buckets.get(i + 1), "forged");
                store.call("SET", buckets.get(i + 2), store.call("GETRANGE", buckets.get(i + 2), 0, 150));
            }
            List<Object> replies = client.pipeline(reads);
            assertThat(replies.stream().filter(Client::isError).count()).isBetween(1L, 4L * buckets.size());
            assertThat(IntStream.range(0, KEYS))
                    .allMatch(key ->
                            Client.isError(replies.get(key)) || replies.get(key).equals("v" + key));
        }
    }
}
