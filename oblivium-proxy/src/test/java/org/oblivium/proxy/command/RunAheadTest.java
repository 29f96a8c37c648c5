package org.oblivium.proxy.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.proxy.lua.Interpreter;
import org.oblivium.proxy.simulation.SimulatedRounds;
import org.oblivium.proxy.simulation.SimulatedServer;
import org.oblivium.proxy.simulation.SimulatedServer.Caller;
import org.oblivium.proxy.text.Text;
import org.oblivium.spi.Geometry;

/** Commands that need several fetches share their rounds, even when each changes what the next one finds. */
class RunAheadTest {
    private static final String TAKE_JOB = "local id = redis.call('RPOPLPUSH', 'waiting', 'active') "
            + "redis.call('HINCRBY', 'job' .. id, 'tries', 1) return redis.call('HGET', 'job' .. id, 'name')";

    private final SimulatedServer server = new SimulatedServer(new Geometry(8192, 128)).start();
    private final Caller caller = server.connect();

    private static String each(int count, String separator, IntFunction<String> text) {
        return IntStream.range(0, count).mapToObj(text).collect(Collectors.joining(separator));
    }

    private static List<String> list(int count, IntFunction<String> text) {
        return IntStream.range(0, count).mapToObj(text).toList();
    }

    private void addJobs(int count) {
        caller.call(each(count, "; ", i -> "LPUSH waiting " + i + "; HSET job" + i + " name n" + i));
    }

    @Test
    void aPipelineOfRanksTakesTheRoundsOfOne() {
        caller.call("ZADD z " + each(2000, " ", i -> i + " m" + i));
        assertThat(caller.call(each(200, "; ", i -> "ZRANK z m" + 7 * i))).isEqualTo(list(200, i -> "" + 7 * i));
        assertThat(server.rounds).containsExactly(200, 400);
    }

    @Test
    void aPipelineOfIncrementsSharesItsRoundsThroughSplitsAndMerges() {
        caller.call("ZADD z " + each(2000, " ", i -> i + " m" + i));
        assertThat(caller.call(each(200, "; ", i -> "ZINCRBY z 999 m" + 7 * i))).hasSize(200);
        assertThat(server.rounds).hasSizeLessThan(20);
        assertThat(caller.call("ZCOUNT z 1999 2999; ZCARD z")).containsExactly("58", "2000");
    }

    @Test
    void pipelinedScriptsTakeDifferentJobsInTheSameRounds() {
        addJobs(100);
        assertThat(caller.call(each(60, "; ", i -> "EVAL \"" + TAKE_JOB + "\" 0")))
                .isEqualTo(list(60, i -> "n" + i));
        assertThat(server.rounds).hasSizeLessThan(10);
    }

    @Test
    void soDoScriptsOfTwentyConnections() {
        addJobs(100);
        List<Caller> workers =
                IntStream.range(0, 20).mapToObj(i -> server.connect()).toList();
        server.rounds.clear();
        workers.forEach(worker -> worker.send("EVAL \"" + TAKE_JOB + "\" 0"));
        server.simulation.runUntilIdle();
        assertThat(workers.stream().flatMap(worker -> worker.replies.stream()))
                .containsExactlyInAnyOrderElementsOf(list(20, i -> "n" + i));
        assertThat(server.rounds).hasSizeLessThan(8);
    }

    @Test
    void aScriptIsPlannedByItsNameBehindTheCommandThatLoadsIt() {
        caller.call(each(50, "; ", i -> "SET k" + i + " " + i));
        String script = "return redis.call('GET', KEYS[1])";
        String sha = Interpreter.sha1(Text.bytes(script));
        assertThat(caller.call(
                        each(50, "; ", i -> (i == 0 ? "EVAL \"" + script + "\"" : "EVALSHA " + sha) + " 1 k" + i)))
                .isEqualTo(list(50, i -> "" + i));
        assertThat(server.rounds).containsExactly(50);
    }

    @Test
    void pipelinedTransactionsShareARound() {
        caller.call(each(50, "; ", i -> "SET k" + i + " " + i));
        assertThat(caller.call(each(50, "; ", i -> "MULTI; INCR k" + i + "; EXPIRE k" + i + " 9; EXEC")))
                .filteredOn(reply -> reply.startsWith("["))
                .isEqualTo(list(50, i -> "[" + (i + 1) + ", 1]"));
        assertThat(server.rounds).containsExactly(100);
    }

    @Test
    void aTransactionThatIsDiscardedOrSpoiledBehindAWaitingCommandDoesNothing() {
        caller.call("SET a 1");
        assertThat(
                        caller.call(
                                "INCR a; MULTI; INCR a; DISCARD; MULTI; INCR a; NOSUCH; EXEC; MULTI; SELECT 1; INCR a; EXEC; GET a"))
                .filteredOn(reply -> !reply.equals("QUEUED") && !reply.startsWith("-ERR unknown"))
                .containsExactly(
                        "2",
                        "OK",
                        "OK",
                        "OK",
                        "-EXECABORT Transaction discarded because of previous errors.",
                        "OK",
                        "[OK, 1]",
                        "1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void popsOfWholePagesFindThemAllAtOnce(boolean inTransaction) {
        caller.call("RPUSH q " + each(300, " ", i -> "%0100d".formatted(i)));
        String pops = each(300, "; ", i -> "LPOP q");
        List<String> replies = caller.call(inTransaction ? "MULTI; " + pops + "; EXEC" : pops);
        List<String> popped = list(300, "%0100d"::formatted);
        assertThat(replies).endsWith(inTransaction ? popped.toString() : popped.get(299));
        assertThat(server.rounds).hasSizeLessThan(4);
        assertThat(server.usedBlocks()).isZero();
    }

    @Test
    void aLoopThatIndexesItsRepliesStillAsksForManyBlocksAtOnce() {
        caller.call(each(1000, "; ", i -> "HSET h" + i + " f 2"));
        assertThat(
                        caller.call(
                                "EVAL \"local n = 0 for i = 0, 999 do n = n + (redis.call('HMGET', 'h' .. i, 'f')[1] or 0) end return n\" 0"))
                .containsExactly("2000");
        assertThat(server.rounds).hasSizeLessThan(8);
    }

    @Test
    void keysThatExpireInADraftLeaveRoomForNoOtherKey() {
        caller.call("SET pointer x");
        for (int i = 0; i < 100; i++) {
            caller.call("SET gone%1$d 1 PX 5; SET kept%1$d 2".formatted(i));
            server.now += 10;
            String script =
                    "EVAL \"assert(redis.call('GET', 'pointer')) redis.call('MGET', 'gone%1$d', 'kept%1$d') return redis.call('GET', 'kept%1$d')\" 0"
                            .formatted(i);
            assertThat(caller.call(script + "; " + script)).containsExactly("2", "2");
        }
    }

    @Test
    void aFunctionKeepsNoGuessInItsLibrary() {
        caller.call("HSET conf x 1; FUNCTION LOAD \"#!lua name=lib\\nlocal conf redis.register_function('conf', "
                + "function() conf = conf or redis.call('HGETALL', 'conf') return conf end)\"");
        assertThat(caller.call("FCALL conf 0")).containsExactly("[x, 1]");
    }

    @Test
    void aLoopThatWaitsForAMissingReplyIsCutShort() {
        caller.call("SADD s a b c");
        caller.call("EVAL \"while redis.call('SCARD', 's') > 0 do redis.call('SPOP', 's') end\" 0");
        assertThat(server.rounds.stream().mapToInt(size -> size).sum()).isLessThan(600);
        assertThat(server.usedBlocks()).isZero();
    }

    @Test
    void aPipelineThatBuildsOneSortedSetSharesItsRounds() {
        SimulatedServer narrow =
                new SimulatedServer(new SimulatedRounds("encrypt-only", new Geometry(4096, 1024), 200)).start();
        narrow.connect().call(each(2000, "; ", i -> "ZADD z " + i * 7919 % 2000 + " m" + i));
        assertThat(narrow.rounds).hasSizeLessThan(200);
    }

    @Test
    void aScriptThatNamesKeysByTheClockEnds() {
        caller.call("SET a 1");
        caller.send("EVAL \"redis.call('GET', 'a') return redis.call('INCR', 'at' .. redis.call('TIME')[1])\" 0");
        for (int commit = 0; commit < 5; commit++) {
            server.now += 1000;
            server.simulation.step();
        }
        assertThat(caller.replies).endsWith("1");
    }

    @Test
    void commandsArePlannedOnACacheThatIsFull() {
        SimulatedServer full = new SimulatedServer(new Geometry(64, 128)).start();
        Caller client = full.connect();
        client.call("CONFIG SET maxmemory-policy allkeys-random; " + each(64, "; ", i -> "SET k" + i + " x"));
        String script = "EVAL \"local n = redis.call('INCR', 'n') return redis.call('HSET', 'new' .. n, 'f', 1)\" 0";
        assertThat(client.call(each(20, "; ", i -> script))).hasSize(20).noneMatch(reply -> reply.startsWith("-"));
        assertThat(full.usedBlocks()).isEqualTo(64);
    }

    @ParameterizedTest
    @ValueSource(strings = {"SMEMBERS s", "SUNIONSTORE t s", "SORT s ALPHA", "pipeline"})
    void aSmallCommandPassesBulkWork(String command) {
        SimulatedServer small =
                new SimulatedServer(new SimulatedRounds("encrypt-only", new Geometry(4096, 64), 16)).start();
        Caller bulk = small.connect();
        bulk.call("SADD s " + each(2000, " ", i -> "member" + i));
        // The large command alone is over the bound on the accesses under way.
        small.pipelineBytes = command.equals("pipeline") ? small.pipelineBytes : 100 * (64 + 256);
        bulk = small.start().connect();
        bulk.send(command.equals("pipeline") ? each(600, "; ", i -> "SISMEMBER s member" + i) : command);
        Caller other = small.connect();
        int passed = 0;
        for (; bulk.unanswered > 0; passed++) {
            other.send("INCR n");
            for (int commit = 0; commit < 4 && other.unanswered > 0; commit++) {
                small.simulation.step();
            }
            assertThat(other.unanswered).isZero();
        }
        assertThat(passed).isGreaterThan(10);
        assertThat(bulk.replies).noneMatch(reply -> reply.startsWith("-"));
    }
}
