package org.oblivium.proxy.relay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.oblivium.proxy.simulation.SimulatedServer.words;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.proxy.command.Service;
import org.oblivium.proxy.simulation.QuietOwner;
import org.oblivium.proxy.simulation.SimulatedServer;
import org.oblivium.proxy.simulation.SimulatedServer.Caller;
import org.oblivium.raft.Peer;
import org.oblivium.raft.Pipe;
import org.oblivium.spi.Geometry;

/** The relay's time-outs, with real hubs and uplinks on a clock that the test moves. */
class TimeoutsTest {
    private static final Geometry GEOMETRY = new Geometry(256, 32);
    private static final String DOWN = "-CLUSTERDOWN The cluster is down";
    private static final String UNKNOWN = "; the outcome of this command is unknown";

    private final Deque<Runnable> tasks = new ArrayDeque<>();
    private final SimulatedServer leader = new SimulatedServer(GEOMETRY);

    /** It starts below zero, as {@link System#nanoTime} may. */
    private long nanos = -5_000_000_000L;

    private final Node node = new Node();
    private Hub hub;
    private int term;

    @Test
    void aNodeThatHasNeverHadALeaderFailsCommandsAtOnce() {
        node.reachable = false;
        elect();
        Client client = node.connect();

        client.send("GET a");
        pass(0);

        assertThat(client.socket.replies).containsExactly(DOWN);
    }

    @Test
    void aRouterHoldsCommandsForTwoAndAHalfSecondsAfterItLosesItsLeader() {
        Client client = connected();
        client.send("INCR a");
        node.cutOff();
        client.send("INCR b");

        pass(2499);
        assertThat(client.socket.replies).isEmpty();

        pass(1);
        assertThat(client.socket.replies).containsExactly(DOWN + UNKNOWN, DOWN);
    }

    @Test
    void aMemberFallsBackOnItsOwnHubAndLeavesItForTheNextLeader() {
        SimulatedServer own = new SimulatedServer(GEOMETRY).start();
        own.scheduler.detach(DOWN.substring(1));
        node.uplink.joinHome(new Hub(tasks::add, own.instance, own.scheduler, () -> nanos));
        Client client = connected();
        node.cutOff();
        client.send("ECHO here");
        client.send("GET a");

        pass(2499);
        assertThat(client.socket.replies).isEmpty();

        pass(1);
        assertThat(client.socket.replies).containsExactly("here", DOWN);
        assertThat(node.uplink.led()).isFalse();

        node.reachable = true;
        pass(250);
        client.send("INCR a");
        pass(0);
        assertThat(client.socket.replies).containsExactly("here", DOWN, "1");
    }

    @Test
    void aLeaderThatComesInTimeCausesNoErrorAndRestartsTheTimeOut() {
        Client client = connected();
        for (int election = 0; election < 2; election++) {
            node.cutOff();
            client.send("INCR a");
            pass(2000);
            elect();
            node.reachable = true;
            pass(499);
        }

        assertThat(client.socket.replies).containsExactly("1", "2");
    }

    @Test
    void aClosedPipeIsDialledAgainAfterAQuarterOfASecond() {
        connected();
        node.cutOff();
        node.reachable = true;

        pass(249);
        assertThat(node.uplink.led()).isFalse();

        pass(1);
        assertThat(node.uplink.led()).isTrue();
    }

    @Test
    void aNewLeaderWaitsBrieflyForANodeThatHasNotResumed() {
        Client client = connected();
        hub.accept(pipe(null, new boolean[] {false}));
        hub.reign(++term, leader.simulation.blocks(), new byte[0]);
        client.send("INCR a");
        pass(0);

        pass(300);
        assertThat(client.socket.replies).isEmpty();

        pass(1);
        assertThat(client.socket.replies).containsExactly("1");
    }

    @Test
    void aBlockedCommandKeepsItsDeadlineUnderTheNextLeader() {
        Client client = connected();
        client.send("BLPOP queue 10");
        pass(6000);
        node.cutOff();
        elect();
        node.reachable = true;
        pass(1000);

        pass(2999);
        assertThat(client.socket.replies).isEmpty();

        pass(1);
        assertThat(client.socket.replies).containsExactly("nil");
    }

    @Test
    void aLeadersOutageMakesTheNodeUnreadyButKeepsItAttached() {
        connected();

        leader.scheduler.interrupt("ERR the store is down");
        pass(0);
        assertThat(List.of(node.uplink.led(), node.uplink.ready())).containsExactly(true, false);

        leader.scheduler.resume();
        pass(0);
        assertThat(node.uplink.ready()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"600000, 1", "600001, 0"})
    void aReceiptIsKeptForTenMinutesAfterItsNodeHasGone(long millis, int receipts) {
        connected().send("INCR a");
        deliver();
        node.cutOff();

        pass(millis);

        assertThat(leader.simulation.blocks().tables().bytes(Receipts.ANSWERS).size())
                .isEqualTo(receipts);
    }

    @Test
    void aHandshakeCannotCompleteBeforeItHasBegun() {
        UplinkState state = new UplinkState(Origin.here("node", "router", 1), () -> nanos);

        assertThatIllegalStateException()
                .isThrownBy(() -> state.complete(new Message.Attached(0, new byte[0])))
                .withMessageContaining("UNATTACHED to FALLBACK");
    }

    private Client connected() {
        elect();
        pass(0);
        assertThat(node.uplink.ready()).isTrue();
        return node.connect();
    }

    private void elect() {
        leader.start();
        hub = new Hub(tasks::add, leader.instance, leader.scheduler, () -> nanos);
        hub.reign(++term, leader.simulation.blocks(), new byte[0]);
    }

    /** Moves every clock on, lets every part do what is due, and runs all that follows from it. */
    private void pass(long millis) {
        nanos += TimeUnit.MILLISECONDS.toNanos(millis);
        leader.now += millis;
        leader.scheduler.tick();
        hub.tick();
        node.tick();
        settle();
    }

    private void settle() {
        do {
            deliver();
        } while (leader.simulation.step() || !tasks.isEmpty());
    }

    private void deliver() {
        while (!tasks.isEmpty()) {
            tasks.remove().run();
        }
    }

    private record Client(Caller socket, Service.Caller caller) {
        void send(String command) {
            caller.submit(words(command));
        }
    }

    /** A router, or a member once it has joined a hub of its own. */
    private final class Node {
        final Uplink uplink = new Uplink(
                tasks::add,
                tasks::add,
                this::dial,
                Origin.here("node", "router", 1),
                new QuietOwner(),
                1 << 20,
                () -> nanos);
        boolean reachable = true;
        private Runnable close = () -> {};

        Client connect() {
            Caller socket = leader.connect();
            return new Client(socket, uplink.admit(socket));
        }

        void tick() {
            uplink.tick(List.of(new Peer("leader", "127.0.0.1", 1)));
        }

        void cutOff() {
            reachable = false;
            close.run();
            deliver();
        }

        private Pipe dial(Peer peer, Pipe.Listener near) {
            boolean[] open = {reachable};
            if (!reachable) {
                near.closed("cannot be reached");
                return pipe(near, open);
            }
            Pipe.Listener far = hub.accept(pipe(near, open));
            close = () -> {
                open[0] = false;
                near.closed("has gone");
                far.closed("has gone");
            };
            return pipe(far, open);
        }
    }

    private static Pipe pipe(Pipe.Listener receiver, boolean[] open) {
        return new Pipe() {
            @Override
            public void send(byte[] message) {
                if (open[0]) {
                    receiver.received(message);
                }
            }

            @Override
            public void close(String cause) {}
        };
    }
}
