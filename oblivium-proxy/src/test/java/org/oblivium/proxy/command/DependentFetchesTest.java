package org.oblivium.proxy.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.proxy.simulation.SimulatedServer;
import org.oblivium.spi.Geometry;

/** A block that another client has in memory must not save a command a round, or the store would see that they share it. */
class DependentFetchesTest {
    private static final String CHASE =
            "eval \"return redis.call('get', redis.call('get', redis.call('get', KEYS[1])))\" 1 first";

    @Test
    void eachFetchTakesARoundEvenIfItsBlockIsInMemory() {
        assertThat(roundsBeside("get other", CHASE)).containsExactly(2, 2, 1, 3);
        assertThat(roundsBeside("get second", CHASE)).containsExactly(2, 2, 1, 3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"get second", "set second x", "append second x", "mget first second"})
    void commandsThatKnowTheirBlocksFallIntoTheSameRounds(String command) {
        assertThat(roundsBeside("get second", command)).isEqualTo(roundsBeside("get other", command));
        assertThat(roundsBeside("set second third", command)).isEqualTo(roundsBeside("set other x", command));
    }

    private static List<Integer> roundsBeside(String neighbours, String command) {
        SimulatedServer server = new SimulatedServer(new Geometry(256, 64)).start();
        server.connect().call("mset first second second third third x other x");
        server.connect().send(neighbours);
        assertThat(server.connect().call(command)).singleElement().matches(reply -> !reply.startsWith("-"));
        return List.copyOf(server.rounds);
    }
}
