package org.oblivium.proxy.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.proxy.command.Call.Phase;
import org.oblivium.proxy.simulation.SimulatedServer;
import org.oblivium.proxy.simulation.SimulatedServer.Caller;
import org.oblivium.spi.Geometry;

/** The phases that the real scheduler takes a call through. */
class CallTest {
    private final SimulatedServer server = new SimulatedServer(new Geometry(256, 32)).start();
    private final Caller client = server.connect();
    private final Pipeline pipeline = client.session.pipeline;

    @Test
    void aWriteFinishesOnArrivalAndIsAnsweredAfterItsRound() {
        client.send("SET a 1");
        Call set = pipeline.unanswered().getFirst();
        assertThat(set.phase()).isEqualTo(Phase.FINISHED);

        server.simulation.runUntilIdle();

        assertThat(set.phase()).isEqualTo(Phase.ANSWERED);
    }

    @Test
    void theCallsBehindOneThatWaitsArePlannedUpToABarrier() {
        client.call("MSET a 1 b 2");

        client.send("INCR a; INCR b; SELECT 1; GET a");

        assertThat(pipeline.abandon())
                .extracting(Call::phase)
                .containsExactly(Phase.QUEUED, Phase.PLANNED, Phase.QUEUED, Phase.QUEUED);
    }

    @Test
    void aBlockedCallHoldsNoBlocksAndIsServedByTheWriteThatWakesIt() {
        client.call("BLPOP queue 0");
        Call pop = pipeline.nextToRun();
        assertThat(pop.phase()).isEqualTo(Phase.BLOCKED);
        assertThat(server.simulation.blocks().heldAccesses()).isZero();

        assertThat(server.connect().call("RPUSH queue job; LLEN queue")).containsExactly("1", "0");

        assertThat(pop.phase()).isEqualTo(Phase.ANSWERED);
        assertThat(client.replies).containsExactly("[queue, job]");
    }

    @Test
    void theTimeSpentUnderAnEarlierLeaderCountsTowardsTheTimeOut() {
        server.scheduler.submit(client.session, SimulatedServer.words("BLPOP queue 5"), Duration.ofSeconds(4), null);

        assertThat(repliesAfter(999)).isEmpty();
        assertThat(repliesAfter(1)).containsExactly("nil");
    }

    @Test
    void aCommandThatMayHaveRunElsewhereIsNotRunAgain() {
        Reply doubt = Reply.error("CLUSTERDOWN unknown");

        server.scheduler.submit(client.session, SimulatedServer.words("INCR a"), Duration.ZERO, doubt);
        server.scheduler.submit(client.session, SimulatedServer.words("PING"), Duration.ZERO, doubt);

        assertThat(client.replies).containsExactly("-CLUSTERDOWN unknown", "PONG");
        assertThat(client.call("EXISTS a")).containsExactly("0");
    }

    @Test
    void aDelegatedCallRunsOnceAndHoldsUpItsConnection() {
        List<CompletableFuture<Reply>> started = new ArrayList<>();
        server.table.family("test", "").local("elsewhere", 1, "fast", call -> {
            started.add(new CompletableFuture<>());
            return new Reply.Pending(started.get(0));
        });

        assertThat(client.call("elsewhere; PING")).isEmpty();
        assertThat(pipeline.nextToRun().phase()).isEqualTo(Phase.DELEGATED);
        started.get(0).complete(Reply.OK);

        assertThat(client.replies).containsExactly("OK", "PONG");
        assertThat(started).hasSize(1);
    }

    @Test
    void aDroppedCallTakesNothingAndCannotFinish() {
        client.call("BLPOP queue 0");
        Call pop = pipeline.nextToRun();

        server.scheduler.drop(client.session);

        assertThat(server.connect().call("RPUSH queue job; LLEN queue")).containsExactly("1", "1");
        assertThatIllegalStateException()
                .isThrownBy(() -> pop.finish(Reply.OK, 2))
                .withMessageContaining("DROPPED to FINISHED");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"AUTH hunter2", "HELLO 2 AUTH me hunter2", "CONFIG SET junk hunter2", "ACL SETUSER me >hunter2"})
    void theSlowLogKeepsNoPassword(String command) {
        server.instance.slowLog().setThreshold(0);

        client.call(command + "; ECHO visible");

        assertThat(client.call("SLOWLOG GET"))
                .singleElement()
                .asString()
                .contains("visible")
                .doesNotContain("hunter2");
    }

    private List<String> repliesAfter(long millis) {
        server.now += millis;
        server.scheduler.tick();
        server.simulation.runUntilIdle();
        return client.replies;
    }
}
