package org.oblivium.proxy.relay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.oblivium.proxy.simulation.SimulatedServer.words;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.proxy.command.Service;
import org.oblivium.proxy.simulation.QuietOwner;
import org.oblivium.proxy.simulation.SimulatedServer;
import org.oblivium.raft.Peer;
import org.oblivium.raft.Pipe;
import org.oblivium.spi.Geometry;

/** Relayed clients get the replies that one immortal server would give, wherever the leader dies. */
class RelayTest {
    private static final Geometry GEOMETRY = new Geometry(256, 32);
    private static final List<String> STEPS = List.of(
            "GET a",
            "INCR a",
            "APPEND b x",
            "GET b",
            "SET b y",
            "SELECT 1",
            "SELECT 0",
            "RPUSH l 1 2",
            "LPOP l",
            "LRANGE l 0 -1",
            "MULTI; INCR a; GET a; EXEC",
            "MULTI; INCR a; NOSUCH; EXEC",
            "MULTI; SELECT 1; INCR a; EXEC",
            "MULTI; INCR a; DISCARD",
            "MULTI; INCR a; WATCH a; INCR a; DISCARD",
            "MGET a b",
            "DBSIZE",
            "CLIENT REPLY SKIP; INCR a",
            "HELLO 9");

    private final Deque<Runnable> tasks = new ArrayDeque<>();
    private final SimulatedServer server = new SimulatedServer(GEOMETRY);
    private final Uplink uplink = new Uplink(
            tasks::add, tasks::add, this::dial, Origin.here("client-side", "follower", 1), new QuietOwner(), 1 << 20);
    private Hub hub;
    private int term;
    private Runnable cut = () -> {};

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
    void eachCommandTakesEffectOnceAndInOrder(int seed) {
        SplittableRandom random = new SplittableRandom(seed);
        List<String> commands = random.ints(300, 0, STEPS.size())
                .mapToObj(STEPS::get)
                .flatMap(step -> Arrays.stream(step.split("; ")))
                .toList();
        List<String> expected = new SimulatedServer(GEOMETRY).start().connect().call(String.join("; ", commands));

        elect();
        settle();
        SimulatedServer.Caller client = server.connect();
        Service.Caller caller = uplink.admit(client);
        Iterator<String> unsent = commands.iterator();
        while (unsent.hasNext() || !uplink.drained()) {
            int choice = random.nextInt(40);
            if (choice < 14 && unsent.hasNext()) {
                caller.submit(words(unsent.next()));
            } else if (choice < 30 && !tasks.isEmpty()) {
                tasks.remove().run();
            } else if (choice < 39) {
                server.simulation.step();
            } else {
                elect();
            }
        }
        assertThat(client.replies).isEqualTo(expected);
        assertThat(term).as("leaders").isGreaterThan(10);
    }

    @Test
    void receiptsAreDroppedOnceTheRepliesHaveArrived() {
        elect();
        uplink.admit(server.connect()).submit(words("INCR a"));
        settle();
        assertThat(server.simulation.blocks().tables().bytes("relay/receipts").size())
                .isEqualTo(1);
        uplink.tick(List.of(leader()));
        settle();
        assertThat(server.simulation.blocks().tables().bytes("relay/receipts").size())
                .isZero();
    }

    @Test
    void aLoginMadeWithoutALeaderEndsIfTheLeaderHasOtherPasswords() {
        SimulatedServer restarted = new SimulatedServer(GEOMETRY).start();
        uplink.joinHome(new Hub(tasks::add, restarted.instance, restarted.scheduler));
        server.start();
        settle();
        SimulatedServer.Caller client = server.connect();
        Service.Caller caller = uplink.admit(client);
        caller.submit(words("CONFIG SET requirepass mine"));
        settle();
        assertThat(client.replies).singleElement().asString().startsWith("-CLUSTERDOWN");

        elect();
        server.instance.users().setDefaultPassword("changed");
        server.instance.shared().keepUsers(server.instance.users());
        caller.submit(words("SET a 1"));
        settle();
        assertThat(client.replies).hasSize(1);
        assertThat(uplink.drained()).isTrue();
    }

    /** The leader dies, with all that it has not committed or delivered, and another starts from the journal. */
    private void elect() {
        cut.run();
        server.start();
        hub = new Hub(tasks::add, server.instance, server.scheduler);
        hub.reign(++term, server.simulation.blocks(), new byte[0]);
        uplink.tick(List.of(leader()));
    }

    private Peer leader() {
        return new Peer("leader" + term, "127.0.0.1", term);
    }

    private void settle() {
        while (!tasks.isEmpty() || server.simulation.step()) {
            Optional.ofNullable(tasks.poll()).ifPresent(Runnable::run);
        }
    }

    private Pipe dial(Peer peer, Pipe.Listener near) {
        int dialled = term;
        Pipe.Listener far = hub.accept(pipe(near, () -> term == dialled));
        cut = () -> near.closed("has died");
        return pipe(far, () -> term == dialled);
    }

    private static Pipe pipe(Pipe.Listener receiver, BooleanSupplier alive) {
        return new Pipe() {
            @Override
            public void send(byte[] message) {
                if (alive.getAsBoolean()) {
                    receiver.received(message);
                }
            }

            @Override
            public void close(String cause) {}
        };
    }
}
