package org.oblivium.proxy.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.oblivium.proxy.simulation.SimulatedServer;
import org.oblivium.proxy.simulation.SimulatedServer.Caller;
import org.oblivium.spi.Geometry;

/** A script with a long chain of dependent reads takes linear time, and holds up only those who use its keys. */
class LongScriptTest {
    private static final int LINKS = 10_000;

    /** By this many commits a script that follows the chain is in its dry run. */
    private static final int SUSPENDED = 345;

    private final SimulatedServer server = new SimulatedServer(new Geometry(16_384, 16));
    private Caller caller;
    private Caller other;
    private int counted;

    @BeforeEach
    void makeChain() {
        server.table.family("test", "").local("count", 1, "", call -> Reply.of(++counted));
        caller = server.start().connect();
        other = server.connect();
        caller.call(IntStream.range(0, LINKS)
                .mapToObj(i -> "p" + i + " p" + (i + 1))
                .collect(Collectors.joining(" ", "MSET ", "")));
        caller.replies.clear();
    }

    private static String follow(int links, String afterwards) {
        return "local p = 'p0' for i = 1, " + links + " do p = assert(redis.call('GET', p)) redis.call('COUNT') end "
                + afterwards;
    }

    private static String eval(String script) {
        return "EVAL \"" + script + "\" 0";
    }

    private void commit(int count) {
        IntStream.range(0, count).forEach(i -> server.simulation.step());
    }

    @Test
    void tenThousandDependentReadsTakeLinearWork() {
        assertThat(caller.call(eval(follow(LINKS, "return p")))).containsExactly("p" + LINKS);
        assertThat(counted)
                .as("runs of one link; starting over each time would take 5,000 for each")
                .isLessThan(40 * LINKS);
    }

    @Test
    void clientsOnOtherKeysGoOnAndThoseOnItsKeysWaitTheirTurn() {
        caller.send(eval("redis.call('SET', 'mark', 1) " + follow(500, "return p")));
        commit(SUSPENDED);
        Caller writer = server.connect().send("SET p3 nowhere");
        Caller reader = server.connect().send("GET mark");
        server.connect().send("MGET p4 unrelated");
        other.send("INCR unrelated; DBSIZE");
        commit(3);
        assertThat(other.replies).containsExactly("1", "" + (LINKS + 1));
        assertThat(writer.replies).isEmpty();
        server.simulation.runUntilIdle();
        assertThat(List.of(caller.replies, writer.replies, reader.replies))
                .containsExactly(List.of("p500"), List.of("OK"), List.of("1"));
    }

    @Test
    void independentReadsBehindALongChainShareTheirRounds() {
        caller.call(eval(follow(340, "for i = 1, 2000 do redis.call('GET', 'p' .. 5000 + i) end")));
        assertThat(server.rounds).hasSizeLessThan(400);
    }

    @Test
    void aDryRunThatHasDeletedKeysCanBeUndone() {
        caller.send(eval("for i = 1, 60 do redis.call('SET', 'd' .. i, 1) end "
                + "for i = 1, 60 do redis.call('DEL', 'd' .. i) redis.call('EXISTS', 'p' .. 9000 + i) end "
                + follow(LINKS, "")));
        commit(SUSPENDED);
        server.now += 300_001;
        commit(5);
        assertThat(caller.replies).singleElement().asString().contains("lua-wait-limit");
        assertLetGo();
    }

    @Test
    void aDryRunEndsWhenOneOfItsKeysGoesAndItsBlocksAreTaken() {
        caller.call("HSET h f 1; PEXPIRE h 1000");
        caller.replies.clear();
        caller.send(eval("redis.call('HLEN', 'h') " + follow(350, "return redis.call('HGET', 'h', 'f')")));
        commit(SUSPENDED);
        assertThat(dryRunThreads()).isNotEmpty();
        server.now += 2000;
        server.scheduler.tick();
        commit(1);
        assertThat(dryRunThreads()).allMatch(LongScriptTest::ends);
        server.simulation.runUntilIdle();
        assertThat(caller.replies).containsExactly("nil");
    }

    @Test
    void aShortScriptThatWaitedForALockIsNotEndedWhenItCanRun() {
        caller.send(eval(follow(30, "return p")));
        commit(12);
        other.send(eval("return redis.call('GET', 'p1')"));
        commit(3);
        server.now += 300_001;
        server.simulation.runUntilIdle();
        assertThat(other.replies).containsExactly("p2");
    }

    @Test
    void scriptsThatLockTheSameKeysInOppositeOrdersAllEnd() {
        String up = "for i = 0, 39 do assert(redis.call('GET', 'p' .. i)) redis.call('APPEND', 'p' .. i, 'u') end";
        String down =
                "for i = 39, 0, -1 do assert(redis.call('GET', 'p' .. i)) redis.call('APPEND', 'p' .. i, 'd') end";
        caller.send(eval(up));
        other.send(eval(down));
        server.simulation.runUntilIdle();
        assertThat(caller.call("MGET p0 p39")).singleElement().isIn("[p1ud, p40ud]", "[p1du, p40du]");
    }

    @Test
    void moreLongScriptsThanThereAreDryRunsAllEnd() {
        List<Caller> callers = IntStream.range(0, 6)
                .mapToObj(i ->
                        server.connect().send(eval(follow(400, "return p").replace("'p0'", "'p" + 500 * i + "'"))))
                .toList();
        server.simulation.runUntilIdle();
        assertThat(callers.stream().flatMap(each -> each.replies.stream()))
                .containsExactly("p400", "p900", "p1400", "p1900", "p2400", "p2900");
    }

    @Test
    void aSuspendedFunctionInATransactionShowsNoEffectUntilItRuns() {
        caller.call(
                "FUNCTION LOAD \"#!lua name=lib\\nredis.register_function('far', function() redis.call('SELECT', 0) "
                        + follow(450, "return p end)\""));
        caller.replies.clear();
        caller.send("SELECT 2; MULTI; CLIENT SETNAME named; FCALL far 0; CONFIG SET maxmemory-policy noeviction; EXEC");
        commit(SUSPENDED);
        assertThat(List.of(caller.session.database(), caller.session.name())).containsExactly(2, "");
        other.send(eval("return 1"));
        commit(2);
        assertThat(other.replies).containsExactly("1");
        server.simulation.runUntilIdle();
        assertThat(caller.replies).endsWith("[OK, p450, OK]");
        assertThat(List.of(caller.session.database(), caller.session.name())).containsExactly(2, "named");
    }

    @Test
    void aScriptThatWaitsTooLongChangesNothingAndLetsGo() {
        for (int commits : new int[] {20, SUSPENDED}) {
            caller.replies.clear();
            caller.send(eval("redis.call('SET', 'mark', 1) " + follow(LINKS, "")));
            commit(commits);
            server.now += 300_001;
            commit(5);
            assertThat(caller.replies).singleElement().asString().contains("lua-wait-limit");
            assertLetGo();
        }
    }

    @Test
    void aDroppedClientOrAnOutageEndsTheDryRun() {
        caller.send(eval("redis.call('SET', 'mark', 1) " + follow(LINKS, "")));
        commit(SUSPENDED);
        assertThat(dryRunThreads()).isNotEmpty();
        server.scheduler.drop(caller.session);
        assertLetGo();

        caller = server.connect().send(eval("redis.call('SET', 'mark', 1) " + follow(LINKS, "")));
        commit(SUSPENDED);
        server.scheduler.interrupt("ERR the store is away");
        server.scheduler.resume();
        assertThat(caller.replies).singleElement().asString().startsWith("-ERR the store is away");
        assertLetGo();
    }

    private void assertLetGo() {
        assertThat(other.call("GET mark; GET p1")).containsExactly("nil", "p2");
        assertThat(server.simulation.blocks().heldAccesses()).isZero();
        assertThat(server.simulation.blocks().pinnedBytes()).isZero();
        for (Thread thread : dryRunThreads()) {
            assertThat(ends(thread)).isTrue();
        }
    }

    private static boolean ends(Thread thread) {
        try {
            thread.join(60_000);
            return !thread.isAlive();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private static List<Thread> dryRunThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("oblivium-dry-run"))
                .toList();
    }

    @Test
    void inADryRunReadsAndWritesAndHotAndSpreadKeysCostTheSame() {
        List<List<Integer>> rounds =
                List.of("'GET', 'p' .. 9000 + i", "'SET', 'p' .. 9000 + i, 'x'", "'GET', 'p1'", "'GET', 'none'")
                        .stream()
                        .map(command -> {
                            caller.call(eval(follow(340, "for i = 1, 20 do redis.call(" + command + ") end")));
                            return List.copyOf(server.rounds);
                        })
                        .toList();
        assertThat(rounds.get(0)).hasSizeGreaterThan(355);
        assertThat(rounds).containsOnly(rounds.get(0));
    }
}
