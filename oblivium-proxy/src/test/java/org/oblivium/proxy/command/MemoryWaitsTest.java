package org.oblivium.proxy.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.oblivium.proxy.internal.MemoryBudget;
import org.oblivium.proxy.internal.MemoryBudget.Account;
import org.oblivium.proxy.internal.MemoryBudget.Use;
import org.oblivium.proxy.simulation.Seeds;
import org.oblivium.proxy.simulation.SimulatedRounds;
import org.oblivium.proxy.simulation.SimulatedServer;
import org.oblivium.proxy.simulation.SimulatedServer.Caller;
import org.oblivium.spi.Geometry;

/** Commands that are short of memory never wait for each other in a circle, nor for memory that nothing will free. */
class MemoryWaitsTest {
    private static final int BUDGET = 4 << 20;
    private static final int ROUND = 200;

    /** A server with a small budget. Its clock advances only while the store has nothing to do. */
    private static final class Tight {
        final SimulatedServer server =
                new SimulatedServer(new SimulatedRounds("encrypt-only", new Geometry(16_384, 256), ROUND));
        private final Queue<Runnable> tasks = new ArrayDeque<>();
        private long idleMillis;

        Tight() {
            server.budget = new MemoryBudget(
                    tasks::add, () -> TimeUnit.MILLISECONDS.toNanos(idleMillis), 1L << 40, BUDGET, false);
            Caller caller = server.start().connect();
            caller.call("SET text " + "t".repeat(20_000) + "; HSET hash field " + "h".repeat(200));
            caller.call("MSET" + numbered(40, " p%d p%d"));
            caller.call("SADD set" + numbered(500, " m%d"));
        }

        private static String numbered(int count, String format) {
            return IntStream.range(0, count)
                    .mapToObj(i -> format.formatted(i, i + 1))
                    .collect(Collectors.joining());
        }

        Account hold(Use use, long bytes) {
            Account account = server.budget.open(use);
            account.set(bytes);
            return account;
        }

        void step() {
            int rounds = server.rounds.size();
            server.simulation.step();
            IntStream.range(0, tasks.size()).forEach(unused -> tasks.remove().run());
            if (server.rounds.size() == rounds) {
                idleMillis += 100;
                server.scheduler.tick();
            }
        }

        /** Returns how long the server was idle meanwhile, in milliseconds. */
        long runUntil(BooleanSupplier done) {
            long start = idleMillis;
            for (int steps = 0; !done.getAsBoolean(); steps++) {
                assertThat(steps).as("commits without an end").isLessThan(20_000);
                step();
            }
            return idleMillis - start;
        }

        long answer(Caller... callers) {
            return runUntil(() -> Stream.of(callers).allMatch(caller -> caller.unanswered == 0));
        }
    }

    /** A script that follows a chain of keys, which locks them after eight, and then needs memory for its items. */
    private static String chain(int links, int items) {
        return "EVAL \"local p = 'p0' for i = 1, " + links + " do p = redis.call('GET', p) end return " + draw(items)
                + "\" 0";
    }

    /** A script that writes a key of the chain, and needs memory for its items. */
    private static String writeToChain(int items) {
        return "EVAL \"redis.call('SET', 'p1', 'p2') return " + draw(items) + "\" 0";
    }

    private static String draw(int items) {
        return "#redis.call('HRANDFIELD', 'hash', -" + items + ", 'WITHVALUES')";
    }

    @Test
    void aCallThatWaitsForAKeyLetsItsHolderHaveMemory() {
        Tight tight = new Tight();
        Caller holder = tight.server.connect().send(chain(30, 1000));
        IntStream.range(0, 12).forEach(unused -> tight.step());
        Account others = tight.hold(Use.UNSENT, BUDGET);
        Caller writer = tight.server.connect().send(writeToChain(1000));
        IntStream.range(0, 4).forEach(unused -> tight.step());
        others.set(0);

        assertThat(tight.answer(holder, writer)).isLessThan(1000);
        assertThat(List.of(holder.replies, writer.replies)).containsOnly(List.of("2000"));
    }

    @Test
    void aCallWaitsEightSecondsForOutputToBeRead() {
        Tight tight = new Tight();
        tight.hold(Use.UNSENT, BUDGET);
        Caller caller = tight.server.connect().send("MGET" + " text".repeat(20));

        assertThat(tight.answer(caller)).isBetween(8000L, 9000L);
        assertThat(caller.replies).singleElement().asString().matches("-OOM .* than is free.*");
    }

    @Test
    void callsThatCannotFitWaitOutAShortageTogetherAndThoseBehindThemAreServed() {
        Tight tight = new Tight();
        Account jittering = tight.hold(Use.UNSENT, BUDGET / 2);
        Caller[] hopeless = Stream.generate(() -> tight.server.connect().send("MGET" + " text".repeat(100)))
                .limit(5)
                .toArray(Caller[]::new);
        Caller modest = tight.server.connect().send("MGET" + " text".repeat(20));

        assertThat(tight.runUntil(() -> {
                    jittering.add(-1);
                    return modest.unanswered == 0;
                }))
                .isBetween(8000L, 10_000L);
        assertThat(modest.replies).singleElement().asString().startsWith("[ttt");
        assertThat(hopeless).allMatch(caller -> caller.replies.get(0).startsWith("-OOM"));
    }

    @Test
    void aWaitForAKeyDoesNotUseUpTheWaitForMemory() {
        Tight tight = new Tight();
        Caller holder = tight.server.connect().send(chain(39, 1));
        IntStream.range(0, 12).forEach(unused -> tight.step());
        Account others = tight.hold(Use.UNSENT, BUDGET * 7 / 8);
        Caller writer = tight.server.connect().send(writeToChain(1000));
        IntStream.range(0, 4).forEach(unused -> tight.step());
        others.set(0);
        IntStream.range(0, 4).forEach(unused -> tight.step());
        others.set(BUDGET * 7 / 8);
        Caller timingOut = tight.server.connect().send("MGET" + " text".repeat(100));
        tight.step();
        tight.idleMillis += 9000;
        tight.answer(timingOut);
        tight.answer(holder);
        IntStream.range(0, 10).forEach(unused -> tight.step());
        others.set(0);
        tight.answer(writer);

        assertThat(timingOut.replies).singleElement().asString().startsWith("-OOM");
        assertThat(writer.replies).containsExactly("2000");
    }

    @Test
    void randomLargeCommandsAreAllAnsweredWithoutIdleWaits() {
        Seeds.forEach(8, seed -> {
            SplittableRandom random = new SplittableRandom(seed);
            Tight tight = new Tight();
            tight.hold(Use.KEPT, random.nextInt(BUDGET / 3));
            tight.hold(Use.ARRIVING, random.nextInt(BUDGET / 4));
            tight.hold(Use.UNPARSED, random.nextInt(2) * random.nextInt(BUDGET / 6));
            List<Client> clients =
                    Stream.generate(() -> new Client(tight, random)).limit(12).toList();
            Caller steady = tight.server.connect();
            tight.runUntil(() -> {
                while (seed % 4 == 3 && steady.unanswered < 2 * ROUND) {
                    steady.send("GET other").replies.clear();
                }
                return clients.stream().filter(Client::act).count() == clients.size();
            });
            assertThat(clients).anyMatch(client -> client.served > 0).anyMatch(client -> client.refused > 0);
        });
    }

    /** Sends a few large commands, one after another, and is charged for them as a socket is. */
    private static final class Client {
        int served;
        int refused;
        private final Tight tight;
        private final SplittableRandom random;
        private final Caller caller;
        private final Account submitted;
        private int left = 5;
        private long sentAt;

        Client(Tight tight, SplittableRandom random) {
            this.tight = tight;
            this.random = random;
            caller = tight.server.connect();
            submitted = tight.hold(Use.SUBMITTED, 0);
        }

        /** Returns whether it has finished. */
        boolean act() {
            if (caller.unanswered > 0) {
                assertThat(tight.idleMillis - sentAt)
                        .as("milliseconds of an idle wait")
                        .isLessThan(4000);
                return false;
            }
            submitted.set(0);
            for (String reply : caller.replies) {
                assertThat(reply.substring(0, Math.min(200, reply.length()))).matches("(?s)[^-].*|-(OOM|EXECABORT).*");
                refused += reply.startsWith("-") ? 1 : 0;
                served += reply.startsWith("-") ? 0 : 1;
            }
            caller.replies.clear();
            if (left == 0 || tight.server.budget.used(Use.SUBMITTED) > BUDGET / 8) {
                return left == 0;
            }
            left--;
            String commands = random.nextInt(4) > 0
                    ? command()
                    : (random.nextBoolean() ? "%s; %s" : "MULTI; %s; %s; EXEC").formatted(command(), command());
            submitted.set(7L * commands.length());
            sentAt = tight.idleMillis;
            caller.send(commands);
            return false;
        }

        private String command() {
            int size = (int) Math.pow(BUDGET, 0.75 + 0.25 * random.nextDouble());
            return switch (random.nextInt(10)) {
                case 0 -> "HRANDFIELD hash " + -(size / 250) + " WITHVALUES";
                case 1 -> "MGET" + " text".repeat(1 + size / 20_000);
                case 2 -> "EXISTS" + " none".repeat(size / 200);
                case 3 -> "COMMAND INFO" + " client".repeat(size / 2000);
                case 4 -> "SETRANGE scratch " + size / 4 + " x";
                case 5 -> chain(random.nextInt(30), size / 250);
                case 6 -> writeToChain(size / 250);
                case 7 -> "HMGET hash" + " field".repeat(size / 300);
                case 8 -> "SUNION" + " set".repeat(1 + size / 50_000);
                default -> "GET p" + random.nextInt(5);
            };
        }
    }
}
