package org.oblivium.proxy.route;

import static org.assertj.core.api.Assertions.assertThat;
import static org.oblivium.proxy.simulation.SimulatedServer.words;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.proxy.command.Service;
import org.oblivium.proxy.config.Topology;
import org.oblivium.proxy.relay.Hub;
import org.oblivium.proxy.relay.Origin;
import org.oblivium.proxy.relay.Uplink;
import org.oblivium.proxy.simulation.QuietOwner;
import org.oblivium.proxy.simulation.SimulatedServer;
import org.oblivium.proxy.simulation.SimulatedServer.Caller;
import org.oblivium.raft.Peer;
import org.oblivium.spi.Geometry;

/** A real router over two simulated shards. Keys a and d are on shard 1, and keys b and c on shard 0. */
class RouterTest {
    private static final List<List<Peer>> MEMBERS =
            List.of(List.of(new Peer("s0", "127.0.0.1", 7000)), List.of(new Peer("s1", "127.0.0.1", 7001)));

    private final Deque<Runnable> tasks = new ArrayDeque<>();
    private final List<Shard> shards = List.of(new Shard("s0"), new Shard("s1"));
    private final Client client = new Client(Router.NO_HOME, List.of());

    @Test
    void eachKeyIsKeptOnItsOwnShardAlone() {
        assertThat(client.call("MSET a 1 b 2 c 3; SET d 4")).containsExactly("OK", "OK");

        assertThat(shards.get(0).call("MGET a b c d")).containsExactly("[nil, 2, 3, nil]");
        assertThat(shards.get(1).call("MGET a b c d")).containsExactly("[1, nil, nil, 4]");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "MGET a b missing d c a | [1, 2, nil, 4, 3, 1]",
                "EXISTS a b missing a | 3",
                "DEL a b missing | 2",
                "DBSIZE | 4",
                "KEYS [ab] | [b, a]",
                "SCAN 0 | [1, [b, c]]",
                "SCAN 1 | [0, [a, d]]",
                "RENAME b c | -CROSSSLOT Keys in request don't hash to the same slot",
                "RENAME a {a}2 | OK",
                "SWAPDB 0 1 | -CROSSSLOT SWAPDB cannot be atomic across shards",
                "OBLIVIUM TASK | -ERR OBLIVIUM TASK must be sent to a shard, not to a router"
            })
    void theRepliesOfShardsAreJoined(String command, String reply) {
        client.call("MSET a 1 b 2 c 3 d 4");

        assertThat(client.call(command)).containsExactly(reply);
    }

    @Test
    void repliesKeepTheirOrderWhenOneShardIsSlow() {
        shards.get(1).stalled = true;
        assertThat(client.call("INCRBY a 1; INCRBY b 2")).isEmpty();
        assertThat(shards.get(0).call("GET b")).containsExactly("2");

        shards.get(1).stalled = false;
        settle();

        assertThat(client.socket.replies).containsExactly("1", "2");
    }

    @Test
    void aChangeOfDatabaseReachesEveryShard() {
        client.call("MSET a 0 b 0; SELECT 1; MSET a 1 b 1");

        for (Shard shard : shards) {
            assertThat(shard.call("DBSIZE; SELECT 1; DBSIZE")).containsExactly("1", "OK", "1");
        }
    }

    @Test
    void aTransactionRunsOnOneShardOrNotAtAll() {
        assertThat(client.call("MULTI; INCR a; INCR {a}2; EXEC")).endsWith("[1, 1]");

        assertThat(client.call("MULTI; INCR a; INCR b; EXEC; MGET a b"))
                .containsExactly(
                        "OK",
                        "QUEUED",
                        "-CROSSSLOT Keys in request don't hash to the same slot",
                        "-EXECABORT Transaction discarded because of previous errors.",
                        "[1, nil]");
    }

    @Test
    void aWatchThatItsShardMissedFailsTheTransaction() {
        shards.get(1).server.scheduler.interrupt("CLUSTERDOWN The cluster is down");
        assertThat(client.call("WATCH a")).containsExactly("-CLUSTERDOWN The cluster is down");
        shards.get(1).server.scheduler.resume();

        assertThat(client.call("MULTI; SET a 1; EXEC; GET a")).containsExactly("OK", "QUEUED", "nil", "nil");
    }

    @Test
    void aSubscriberHearsEachMessageOnceWhicheverShardItIsPublishedOn() {
        client.call("SUBSCRIBE a b");
        client.socket.replies.clear();

        new Client(Router.NO_HOME, List.of()).call("PUBLISH a 1; PUBLISH b 2");

        assertThat(client.socket.replies).containsExactlyInAnyOrder("[message, a, 1]", "[message, b, 2]");
    }

    @Test
    void aShardsPortRedirectsTheKeysOfAnother() {
        assertThat(new Client(0, List.of()).call("SET b 1; SET a 1; CLUSTER KEYSLOT a"))
                .containsExactly("OK", "-MOVED 15495 127.0.0.1:7001", "15495");
    }

    @Test
    void withOramShardsACommandWaitsBehindOneOfSeveralFetches() {
        Client hidden = new Client(Router.NO_HOME, List.of(List.of("o0")));
        shards.get(1).stalled = true;

        hidden.call("ZADD a 1 m; SET b 1");
        assertThat(shards.get(0).call("GET b")).containsExactly("nil");

        shards.get(1).stalled = false;
        settle();
        assertThat(hidden.socket.replies).containsExactly("1", "OK");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 7, 32})
    void theRangesThatClientsAreToldAgreeWithTheRouting(int count) {
        Slots slots = new Slots(count);

        assertThat(List.of(slots.first(0), slots.last(count - 1))).containsExactly(0, 16_383);
        for (int shard = 0; shard < count; shard++) {
            assertThat(List.of(slots.shardOf(slots.first(shard)), slots.shardOf(slots.last(shard))))
                    .containsOnly(shard);
        }
    }

    private void settle() {
        do {
            while (!tasks.isEmpty()) {
                tasks.remove().run();
            }
        } while (shards.stream().anyMatch(shard -> !shard.stalled && shard.server.simulation.step())
                || !tasks.isEmpty());
    }

    /** A group of one member. */
    private final class Shard {
        final SimulatedServer server = new SimulatedServer(new Geometry(256, 32)).start();
        final Uplink uplink;

        /** Whether it makes no commits. */
        boolean stalled;

        Shard(String name) {
            uplink = new Uplink(
                    tasks::add, tasks::add, null, Origin.here(name, "follower", 1), new QuietOwner(), 1 << 20);
            Hub hub = new Hub(tasks::add, server.instance, server.scheduler);
            uplink.joinHome(hub);
            hub.reign(1, server.simulation.blocks(), new byte[0]);
        }

        List<String> call(String commands) {
            return server.connect().call(commands);
        }
    }

    private final class Client {
        final Caller socket = shards.get(0).server.connect();
        private final Service.Caller caller;

        Client(int home, List<List<String>> orams) {
            settle();
            Topology topology = new Topology(Map.of(), Map.of(), MEMBERS, orams, Map.of());
            caller =
                    new Router(shards.stream().map(shard -> shard.uplink).toList(), home, topology, "s0").admit(socket);
        }

        List<String> call(String commands) {
            socket.replies.clear();
            for (String command : commands.split("; ")) {
                caller.submit(words(command));
            }
            settle();
            return List.copyOf(socket.replies);
        }
    }
}
