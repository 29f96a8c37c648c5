package org.oblivium.proxy.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.proxy.keyspace.Key;
import org.oblivium.proxy.simulation.Seeds;
import org.oblivium.proxy.simulation.SimulatedRounds;
import org.oblivium.proxy.simulation.SimulatedServer;
import org.oblivium.proxy.simulation.SimulatedServer.Caller;
import org.oblivium.proxy.text.Text;
import org.oblivium.spi.Geometry;

/** What commands cost, and when they run and are answered. Blocks have 16 bytes. */
class SchedulingTest {
    private static final String THREE_BLOCKS = "x".repeat(48);

    private final SimulatedServer server = new SimulatedServer(new Geometry(1024, 16));

    @ParameterizedTest
    @CsvSource({
        "GET one, 1",
        "GET missing, 1",
        "SET one 2, 1",
        "SET new 2, 1",
        "INCR one, 1",
        "INCR new, 1",
        "INCR three, 1",
        "DEL three, 1",
        "DEL missing, 1",
        "TTL three, 1",
        "STRLEN three, 1",
        "SETNX one 2, 1",
        "SET three short, 1",
        "GET three, 3",
        "GETRANGE three 16 31, 1",
        "SETRANGE three 20 ab, 1",
        "APPEND three ab, 1",
        "RENAME three new, 2",
        "MGET one one one missing, 4",
        "MSET one 1 one 2 new 3, 3",
        "EXISTS one one, 2",
        "LCS one three, 4",
        "GET one; GET one; GET one, 3",
        "INCR one; INCR one; INCR one, 3",
        "INCR one; SET new 1; GET new; INCR new; DEL one; GET three; TTL missing, 9"
    })
    void everyCommandPaysForItsOwnBlocksInOneRound(String commands, int accesses) {
        Caller caller = server.start().connect();
        caller.call("MSET one 1 three " + THREE_BLOCKS);
        caller.call(commands);
        assertThat(server.rounds).containsExactly(accesses);
    }

    @Test
    void theDirectoryAloneCostsNoAccessButWaitsForTheCommit() {
        Caller writer = server.start().connect().send("SET a 1");
        Caller reader = server.connect().send("PING; KEYS *; PING");
        assertThat(reader.replies).containsExactly("PONG");
        server.simulation.step();
        assertThat(reader.replies).containsExactly("PONG", "[a]", "PONG");
        assertThat(writer.replies).as("before its round").isEmpty();
        server.simulation.step();
        assertThat(writer.replies).containsExactly("OK");
        assertThat(server.rounds).containsExactly(1);
    }

    @Test
    void aHitIsAnsweredWithItsRoundAndNoSooner() {
        server.start().connect().send("SET a 1");
        Caller hit = server.connect().send("GET a");
        Caller miss = server.connect().send("GET b");
        server.simulation.step();
        assertThat(hit.replies).isEmpty();
        server.simulation.step();
        assertThat(List.of(hit.replies, miss.replies)).containsExactly(List.of("1"), List.of("nil"));
    }

    @Test
    void aReadThatIsStillOnItsWayIsNotOvertakenByALaterWrite() {
        Caller caller = server.start().connect();
        caller.call("SET a old");
        assertThat(caller.call("GET a; SET a new; GET a; DEL a; SET b other; GET a"))
                .containsExactly("old", "OK", "new", "1", "OK", "nil");
    }

    @Test
    void aCommandWhoseKeyKeepsMovingLocksIt() {
        Caller mover = server.start().connect();
        IntStream.range(0, 20).forEach(i -> mover.call("SET other" + i + " 100"));
        mover.call("SET a 1");
        Caller victim = server.connect().send("INCR a");
        int moves = 0;
        for (; victim.replies.isEmpty(); moves++) {

            server.simulation.step();
            mover.send("RENAME other" + moves + " a");
        }
        assertThat(victim.replies).containsExactly("101");
        assertThat(moves)
                .as("eight fetches without a lock, one with it, and the write")
                .isLessThan(12);
    }

    @Test
    void aCommandThatFollowsAChainRunsAgainEachRoundAndLeavesNoTraceMeanwhile() {
        server.table.family("test", "").data("follow", 2, "write", Command.Keys.ONE, call -> {
            call.transaction().open(0, Text.bytes("visits")).string().write(0, Text.bytes("1"));
            Key key = call.key(1);
            int steps = 0;
            for (; key.exists(); steps++) {
                byte[] next = key.string().read();
                key.delete();
                key = call.transaction().open(0, next);
            }
            return Reply.of(steps);
        });
        Caller other = server.start().connect();
        other.call("MSET a b b c c d d e e f f end");
        Caller follower = server.connect().send("follow a");
        server.simulation.step();
        other.replies.clear();
        other.send("DBSIZE");
        for (int i = 0; i < 3; i++) {
            server.simulation.step();
        }
        assertThat(other.replies).containsExactly("6");
        assertThat(other.call("DBSIZE"))
                .as("while the other command still waits")
                .containsExactly("6");
        assertThat(other.call("DBSIZE")).containsExactly("1");
        assertThat(follower.replies).containsExactly("6");
        assertThat(server.usedBlocks()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3, 4, 5, 6})
    void aBlockedClientIsServedFirstEvenBesideALongScript(int commits) {
        Caller pusher = server.start().connect();
        pusher.call("MSET a b b c c d d e e f f end n 1");
        Caller waiter = server.connect();
        waiter.call("BLPOP queue 0");
        Caller script =
                server.connect().send("EVAL \"local p = 'a' for i = 1, 6 do p = redis.call('GET', p) end return p\" 0");
        IntStream.range(0, commits).forEach(i -> server.simulation.step());
        assertThat(pusher.call("INCR n; RPUSH queue job; LPOP queue")).containsExactly("2", "1", "nil");
        assertThat(waiter.replies).containsExactly("[queue, job]");
        assertThat(script.replies).containsExactly("end");
    }

    @Test
    void aFullPipelinePausesClientsAndStillFinishesEverything() {
        server.pipelineBytes = 8 * (16 + 256);
        server.start().connect().call("SET big " + THREE_BLOCKS.repeat(10));
        List<Caller> callers = Stream.generate(server::connect).limit(10).toList();
        callers.forEach(caller ->
                caller.send("INCR n; APPEND big " + THREE_BLOCKS + "; INCR n; COPY big copy REPLACE; INCR n"));
        assertThat(callers).anyMatch(caller -> caller.paused);
        int mostHeld = 0;
        while (server.simulation.step()) {
            mostHeld = Math.max(mostHeld, server.simulation.blocks().heldAccesses());
        }
        assertThat(callers).allMatch(caller -> caller.replies.size() == 5 && !caller.paused);
        // The largest command is the last COPY, which fetches its 60 blocks and then all 120.
        assertThat(mostHeld).as("the bound, and two of the largest command").isLessThanOrEqualTo(8 + 2 * 180);
        assertThat(server.connect().call("GET n; STRLEN big")).containsExactly("30", "960");
    }

    @Test
    void secondFetchesOfManyClientsKeepToTheBoundOnAccesses() {
        server.pipelineBytes = 100 * (16 + 256);
        server.start().connect().call("SET big " + THREE_BLOCKS.repeat(20) + "; SET pointer big");
        List<Caller> callers = Stream.generate(server::connect).limit(30).toList();
        callers.forEach(caller -> caller.send("EVAL \"return #redis.call('GET', redis.call('GET', 'pointer'))\" 0"));
        int mostHeld = 0;
        while (server.simulation.step()) {
            mostHeld = Math.max(mostHeld, server.simulation.blocks().heldAccesses());
        }
        assertThat(callers).allMatch(caller -> caller.replies.equals(List.of("960")));
        assertThat(mostHeld).as("the bound, a quarter more, and two commands").isLessThanOrEqualTo(125 + 2 * 62);
    }

    @Test
    void aKeyThatWasSeenToExpireStaysGoneWhenTheClockStepsBack() {
        Caller caller = server.start().connect();
        caller.call("SET a old PX 100; SET b old PX 100");
        server.now += 101;
        assertThat(caller.call("GET a; SETRANGE b 1 x; TTL b; GET b")).containsExactly("nil", "2", "-1", "\0x");
        server.now -= 101;
        assertThat(server.start().connect().call("GET a")).containsExactly("nil");
    }

    @Test
    void aCommandIsWholeOrAbsentAfterACrashAtAnyMoment() {
        String large = "y".repeat(16 * 3000);
        Seeds.forEach(14, moment -> {
            SimulatedServer crashing = new SimulatedServer(new Geometry(8192, 16));
            Caller caller = crashing.start().connect();
            caller.call("MSET a old b old");
            caller.replies.clear();
            caller.send("MSET a " + large + " b new");
            crashing.simulation.crashIn(moment);
            assertThatThrownBy(crashing.simulation::runUntilIdle).isInstanceOf(SimulatedRounds.Crash.class);
            List<String> after = crashing.start().connect().call("GET a; GET b");
            assertThat(after).isEqualTo(moment == 0 ? List.of("old", "old") : List.of(large, "new"));
        });
    }

    @Test
    void placedKeysGetTheirOwnBlocksUntilTheRoomIsNeeded() {
        server.placedKeys = List.of(Text.bytes("hot"), Text.bytes("warm"));

        server.start().connect().call("SET other 1; SET warm 1; SET rest " + "x".repeat(16 * 1022));
        assertThat(server.blocks).startsWith(2, 1, 3).endsWith(0);
    }
}
