package org.oblivium.proxy.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.proxy.family.Tunables;
import org.oblivium.proxy.lua.Interpreter;
import org.oblivium.proxy.simulation.SimulatedServer;
import org.oblivium.proxy.text.Text;
import org.oblivium.spi.Geometry;

/** An attempt that is run again, or given up, leaves nothing behind outside the keyspace either. */
class RerunTest {
    private static final String SEVEN = Interpreter.sha1(Text.bytes("return 7"));
    private static final String EIGHT = Interpreter.sha1(Text.bytes("return 8"));
    private static final String ENDLESS = "EVAL 'while true do end' 0";

    private final SimulatedServer server = new SimulatedServer(new Geometry(64, 32)).start();
    private final SimulatedServer.Caller client = server.connect();
    private final SimulatedServer.Caller other = server.connect();

    @BeforeEach
    void fill() {
        client.call("SET k v; SCRIPT LOAD 'return 7'; AUTH nobody wrong");
    }

    /** {@code GET k} finds its block missing, so the transaction runs twice. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SCRIPT EXISTS $7            | SCRIPT FLUSH                             | [1]        | [0]
            SCRIPT EXISTS $8            | SCRIPT LOAD 'return 8'                   | [0]        | [1]
            SCRIPT EXISTS $8            | EVAL 'return 8' 0                        | [0]        | [1]
            EVALSHA $7 0                | SCRIPT FLUSH; SCRIPT LOAD 'return 7'     | 7          | 7
            CLIENT GETNAME              | CLIENT SETNAME teller                    | nil        | teller
            CLIENT GETNAME              | HELLO 2 SETNAME teller                   | nil        | teller
            CONFIG GET hz               | CONFIG SET hz 20                         | [hz, 10]   | [hz, 20]
            CONFIG GET maxmemory-policy | CONFIG SET maxmemory-policy volatile-ttl | [maxmemory-policy, noeviction] | [maxmemory-policy, volatile-ttl]
            ACL USERS                   | ACL SETUSER ann                          | [default]  | [ann, default]
            PUBSUB NUMPAT               | PSUBSCRIBE a; PUNSUBSCRIBE a             | 0          | 0
            """)
    void aChangeIsNotSeenByWhatComesBeforeIt(String question, String change, String before, String after) {
        String asked = question.replace("$7", SEVEN).replace("$8", EIGHT);
        List<String> replies = client.call("MULTI; " + asked + "; GET k; " + change + "; " + asked + "; EXEC");
        assertThat(replies.get(replies.size() - 1))
                .startsWith("[" + before + ", v, ")
                .endsWith(after + "]");
        assertThat(client.call(asked)).containsExactly(after);
    }

    @Test
    void anAbandonedTransactionLeavesNothing() {
        Tunables.check(server.instance, "lua-time-limit", "100").run();
        server.instance.slowLog().setThreshold(0);
        client.call("PING");
        server.instance.slowLog().setThreshold(-1);
        SimulatedServer.Caller blocked = server.connect().send("BLPOP jobs 0");
        String questions = "SCRIPT EXISTS " + SEVEN + " " + EIGHT + "; EVALSHA " + SEVEN + " 0; CONFIG GET *; ACL LIST;"
                + " ACL LOG; SLOWLOG LEN; CLIENT INFO; GET k";
        List<String> before = client.call(questions);
        List<byte[][]> shared = List.copyOf(server.instance.shared().all());
        server.instance.shared().listen(words -> {
            throw new AssertionError("followers were told of " + Text.of(words[0]));
        });

        assertThat(client.call("MULTI; SCRIPT FLUSH; SCRIPT LOAD 'return 8'; CONFIG SET hz 20 requirepass door;"
                        + " CONFIG SET maxmemory-policy volatile-ttl; CONFIG RESETSTAT; ACL SETUSER ann; ACL LOG RESET;"
                        + " AUTH nobody wrong; SLOWLOG RESET; CLIENT SETNAME teller; CLIENT NO-EVICT on; SELECT 3;"
                        + " CLIENT PAUSE 100000; CLIENT UNBLOCK " + blocked.session.id() + "; CLIENT REPLY OFF;"
                        + " CLIENT KILL ID " + client.session.id() + " SKIPME no; " + ENDLESS + "; EXEC"))
                .last()
                .asString()
                .contains("lua-time-limit");

        assertThat(client.call(questions)).isEqualTo(before);
        assertThat(server.instance.shared().all()).containsExactlyElementsOf(shared);
        assertThat(blocked.replies).isEmpty();
        assertThat(other.call("INFO commandstats").get(0)).contains("cmdstat_set:");
    }

    @Test
    void whatCannotBeUndoneHappensOnce() {
        SimulatedServer.Caller blocked = server.connect().send("BLPOP jobs 0");
        assertThat(client.call("MULTI; ACL LOG RESET; AUTH nobody wrong; CLIENT UNBLOCK " + blocked.session.id()
                        + "; CLIENT PAUSE 100000; GET k; EXEC"))
                .last()
                .asString()
                .endsWith(", 1, OK, v]");
        assertThat(blocked.replies).hasSize(1);
        assertThat(other.call("PING")).isEmpty();
        assertThat(server.instance.denials().latest(10)).hasSize(1);
        server.now += 100_001;
        assertThat(client.call("ACL LOG").get(0)).startsWith("[[count, 1,");
    }

    @Test
    void theTrialRunOfALaterCommandLoadsNoScript() {
        assertThat(client.call("APPEND k w; SCRIPT EXISTS " + EIGHT + "; EVAL 'return 8' 1 k"))
                .containsExactly("2", "[0]", "8");
    }

    @Test
    void aWatchThatAnOutageRefusedAbortsTheTransaction() {
        server.scheduler.interrupt("ERR the store is down");
        assertThat(client.call("WATCH k")).containsExactly("-ERR the store is down");
        server.scheduler.resume();
        assertThat(client.call("MULTI; SET k w; EXEC; GET k")).endsWith("nil", "v");
        assertThat(client.call("WATCH k; MULTI; SET k w; EXEC")).endsWith("[OK]");
    }
}
