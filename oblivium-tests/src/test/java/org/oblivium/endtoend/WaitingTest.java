package org.oblivium.endtoend;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.harness.Await;
import org.oblivium.harness.Client;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;
import org.oblivium.harness.ServerProcess;

/** Blocked clients, subscribers and watchers, with real Redis as the oracle. */
class WaitingTest {
    @AutoClose
    static final Redis REDIS = new Redis().start();

    @AutoClose
    static final Proxy PROXY = new Proxy().start();

    /** Two clients block with the first two commands, and a third then runs the rest. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "BLPOP a b 0; BRPOP b 0; RPUSH b 1 2 3; LRANGE b 0 -1",
                "BLMOVE a b LEFT RIGHT 0; BLMPOP 0 1 b LEFT COUNT 5; MULTI; RPUSH a 1; DEL a; RPUSH a 2; EXEC; EXISTS a b",
                "BZPOPMIN a 0; BZMPOP 0 1 a MAX; SET a x; DEL a; EVAL return(redis.call('zadd','a',1.5,'x',2,'y')) 0",
                "XREAD BLOCK 0 STREAMS s $; XREADGROUP GROUP g c BLOCK 0 STREAMS s >; XADD s 5-1 f v; XPENDING s g",
                "XREADGROUP GROUP g c BLOCK 0 STREAMS s >; XREADGROUP GROUP g d BLOCK 0 STREAMS s >; XADD s 5-1 f v; DEL s",
                "BLPOP a 0; BLPOP b 0; RPUSH c 1; RENAME c a; SELECT 1; RPUSH b 2; SWAPDB 0 1",
                "BLPOP a 1.5; BRPOPLPUSH a b 1.5; PING"
            })
    void waitersAreServedInTurnAndInTheirOwnProtocol(String script) {
        for (int protocol = 2; protocol <= 3; protocol++) {
            assertThat(block(PROXY, protocol, script)).isEqualTo(block(REDIS, protocol, script));
        }
    }

    @Test
    void aWaitingClientCausesNoRoundAndOneThatLeavesTakesNothing() {
        try (Client other = PROXY.client()) {
            Client waiter = PROXY.client().send("BLPOP", "quiet", 0);
            Await.until("it is blocked", () -> other.info("blocked_clients").equals("1"));
            other.call("GET", "unrelated");
            String rounds = other.info("rounds");
            Await.pause(500);
            assertThat(other.info("rounds")).isEqualTo(rounds);
            waiter.close();
            Await.until("it has gone", () -> other.info("blocked_clients").equals("0"));
            other.call("RPUSH", "quiet", "x");
            assertThat(other.call("LLEN", "quiet")).isEqualTo(1L);
        }
    }

    @Test
    void messagesAndNotificationsMatch() {
        String script =
                "CONFIG SET notify-keyspace-events KEA; SET a 1 EX 100; INCR a; RENAME a b; DEL b; RPUSH l 1 2; LMOVE l m LEFT LEFT; "
                        + "LPOP l; HSET h f v; HDEL h f; SADD s 1; SUNIONSTORE t s; ZADD z 1 a; ZPOPMIN z; XADD x 1 f v; XGROUP CREATE x g 0; "
                        + "MULTI; PUBLISH news 1; INCR s; PUBLISH news 2; EXEC; SPUBLISH shard 3; SET e 1 PX 20";
        for (int protocol = 2; protocol <= 3; protocol++) {
            assertThat(listen(PROXY, protocol, script)).isEqualTo(listen(REDIS, protocol, script));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SET a 2",
                "SADD s 1",
                "SADD s 2",
                "GET a",
                "FLUSHALL",
                "DEL none",
                "EXPIRE a 100",
                "SET none 1; DEL none",
                "INCR s"
            })
    void watchSeesWhatRedisSees(String script) {
        assertThat(watch(PROXY, script)).isEqualTo(watch(REDIS, script));
    }

    private static List<Object> block(ServerProcess server, int protocol, String script) {
        List<List<String>> commands = parse(script);
        try (Client first = server.client();
                Client second = server.client();
                Client third = server.client()) {
            third.pipeline(parse("FLUSHALL; XGROUP CREATE s g $ MKSTREAM"));
            List<Client> waiters = List.of(first, second);
            for (int i = 0; i < 2; i++) {
                String count = Integer.toString(i + 1);
                waiters.get(i).call("HELLO", protocol);
                waiters.get(i).send(commands.get(i).toArray()).send("PING");
                Await.until("it is blocked", () -> third.info("blocked_clients").equals(count));
            }
            return Arrays.asList(
                    third.pipeline(commands.subList(2, commands.size())),
                    first.read(),
                    second.read(),
                    first.read(),
                    second.read());
        }
    }

    private static List<Object> listen(ServerProcess server, int protocol, String script) {
        try (Client listener = server.client();
                Client other = server.client()) {
            listener.pipeline(
                    parse("FLUSHALL; HELLO " + protocol + "; PSUBSCRIBE __key*; SUBSCRIBE news; SSUBSCRIBE shard"));
            other.pipeline(parse(script));
            List<Object> heard = new ArrayList<>();
            while (!heard.toString().contains(":expired")) {
                heard.add(listener.read());
            }
            listener.call("RESET");
            return heard;
        }
    }

    private static List<Object> watch(ServerProcess server, String script) {
        try (Client watcher = server.client();
                Client other = server.client()) {
            watcher.pipeline(parse("FLUSHALL; SET a 1; SADD s 1; WATCH a s none"));
            other.pipeline(parse(script));
            return watcher.pipeline(parse("MULTI; PING; EXEC"));
        }
    }

    private static List<List<String>> parse(String script) {
        return Arrays.stream(script.split("; "))
                .map(command -> List.of(command.split(" ")))
                .toList();
    }
}
