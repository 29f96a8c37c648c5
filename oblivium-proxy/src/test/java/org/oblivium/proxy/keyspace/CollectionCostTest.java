package org.oblivium.proxy.keyspace;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.proxy.simulation.SimulatedServer;
import org.oblivium.proxy.simulation.SimulatedServer.Caller;
import org.oblivium.spi.Geometry;

/** What collections cost in accesses and blocks, and what goes when the blocks run out. */
class CollectionCostTest {
    private static final int MILLION = 1_000_000;

    @Test
    void oneElementOfAListOfAMillionCostsAFewAccesses() {
        oneElementOfAMillionCostsAFewAccesses(
                "RPUSH big",
                "e#",
                "LINDEX big 500000; LSET big 400000 longer-than-before; LPUSH big a; RPOP big; LRANGE big 9000 9010");
    }

    @Tag("soak")
    @ParameterizedTest
    @CsvSource({
        "HSET big, f# v, HGET big f7; HSET big new v; HDEL big f8; HINCRBY big n 1; HRANDFIELD big",
        "SADD big, m#, SISMEMBER big m7; SADD big new; SREM big m8; SPOP big",
        "ZADD big, # m#, ZSCORE big m7; ZADD big 3.5 m900000; ZRANK big m70000; ZREM big m8; ZPOPMAX big; ZRANGEBYSCORE big 5000 5010"
    })
    void oneElementOfAMillionCostsAFewAccesses(String adding, String element, String commands) {
        SimulatedServer server = new SimulatedServer(new Geometry(1 << 17, 1024));
        Caller caller = server.start().connect();
        caller.call(adding + " " + element.replace("#", "0"));
        assertThat(server.usedBlocks()).isEqualTo(1);
        caller.call(adding
                + IntStream.range(1, MILLION)
                        .mapToObj(i -> " " + element.replace("#", "" + i))
                        .collect(Collectors.joining()));
        Caller restarted = server.start().connect();
        for (String command : commands.split("; ")) {
            assertThat(restarted.call(command)).noneMatch(reply -> reply.startsWith("-") || reply.equals("nil"));
            assertThat(server.rounds.stream().mapToInt(size -> size).sum())
                    .as(command)
                    .isBetween(1, command.startsWith("ZADD") ? 9 : 8);
        }
        restarted.call("DEL big");
        assertThat(server.usedBlocks()).isZero();
    }

    @Test
    void largeStreamEntriesAreRemovedWithoutBeingRead() {
        SimulatedServer server = new SimulatedServer(new Geometry(4096, 1024));
        Caller caller = server.start().connect();
        for (int i = 0; i < 15; i++) {
            caller.call("XADD frames * frame " + "x".repeat(200_000));
        }

        assertThat(caller.call("XTRIM frames MAXLEN ~ 2")).containsExactly("13");
        assertThat(server.rounds.stream().mapToInt(size -> size).sum()).isLessThan(10);
    }

    @Test
    void aScanFindsEveryMemberThatStaysWhilePagesSplitAndMerge() {
        SimulatedServer server = new SimulatedServer(new Geometry(4096, 64));
        Caller caller = server.start().connect();
        IntStream.range(0, 500).forEach(i -> caller.call("SADD s stays" + i + " goes" + i));
        Set<String> seen = new HashSet<>();
        String cursor = "0";
        int turn = 0;
        do {
            List<String> words = List.of(
                    caller.call("SSCAN s " + cursor + " MATCH stays*").get(0).split("\\W+"));
            cursor = words.get(1);
            seen.addAll(words.subList(2, words.size()));
            for (int i = 0; i < 5; i++, turn++) {
                caller.call("SREM s goes" + turn + "; SADD s new" + turn);
            }
        } while (!cursor.equals("0"));
        assertThat(seen).hasSize(500);
    }

    @Test
    void aTransactionAndAScriptAskForAllTheirBlocksInOneRound() {
        SimulatedServer server = new SimulatedServer(new Geometry(4096, 64));
        Caller caller = server.start().connect();
        caller.call("MSET a 1 b 2 c 3; HSET h f v");
        assertThat(caller.call("MULTI; INCR a; GET b; HGET h f; GET b; EXEC")).endsWith("[2, 2, v, 2]");
        assertThat(server.rounds).containsExactly(4);
        assertThat(caller.call(
                        "EVAL \"return {redis.call('get', 'a'), redis.call('get', 'b'), redis.call('get', 'c')}\" 0"))
                .containsExactly("[2, 2, 3]");
        assertThat(server.rounds).containsExactly(3);
    }

    @Test
    void aCommandThatEvictsThousandsOfKeysSparesAllOfItsOwn() {
        SimulatedServer server = new SimulatedServer(new Geometry(8192, 16));
        Caller caller = server.start().connect();
        IntFunction<String> pairs = first -> IntStream.range(first, first + 8000)
                .mapToObj(i -> " k" + i + " x")
                .collect(Collectors.joining());
        caller.call("CONFIG SET maxmemory-policy allkeys-lru; MSET" + pairs.apply(0));

        assertThat(caller.call("MSET" + pairs.apply(8000) + "; EXISTS" + pairs.apply(8000) + "; DBSIZE"))
                .containsExactly("OK", "8000", "8192");
    }

    @ParameterizedTest
    @CsvSource({
        "noeviction, 0, false",
        "allkeys-lru, 40, true",
        "allkeys-random, 40, false",
        "volatile-lru, 32, true",
        "volatile-random, 32, false",
        "volatile-ttl, 32, false"
    })
    void aFullStoreEvictsWhatThePolicyAllows(String policy, int admitted, boolean sparesTheHotKey) {
        SimulatedServer server = new SimulatedServer(new Geometry(64, 16));
        Caller caller = server.start().connect();
        caller.call("CONFIG SET maxmemory-policy " + policy);
        IntStream.range(0, 32)
                .forEach(i -> caller.call("SET lasting" + i + " x; SET passing" + i + " x EX " + (1000 + i)));
        int stored = 0;
        for (int i = 0; i < 40; i++) {
            server.now += 10;
            String hot = caller.call("GET passing0").get(0);
            assertThat(hot.equals("x") || !sparesTheHotKey || i > 20)
                    .as("the hot key is there")
                    .isTrue();
            assertThat(hot.equals("nil") || i == 0 || !policy.equals("volatile-ttl"))
                    .as("the first to expire went first")
                    .isTrue();
            server.now += 10;
            stored += caller.call("SET new" + i + " x").equals(List.of("OK")) ? 1 : 0;
        }
        assertThat(stored).isEqualTo(admitted);
        assertThat(caller.call("DBSIZE")).containsExactly("64");
    }
}
