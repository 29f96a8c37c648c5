package org.oblivium.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.oblivium.harness.Await;
import org.oblivium.harness.Client;

/**
 * A client that sends random large commands, and asks for large replies. Each must get the right answer or a refusal
 * that changes nothing. It keeps two keys that transactions change together, and knows what they may hold.
 */
final class Glutton implements AutoCloseable {
    /** The replies that were large and right, and those that were refusals for want of memory. */
    final AtomicInteger served = new AtomicInteger();

    final AtomicInteger refused = new AtomicInteger();

    private final int port;
    private final String name;
    private final SplittableRandom random;
    private final int largest;
    private Set<String> possible = new HashSet<>(Set.of("null"));
    private Client client;

    Glutton(int port, String name, SplittableRandom random, int largest) {
        this.port = port;
        this.name = name;
        this.random = random;
        this.largest = largest;
    }

    /** The data that all gluttons read. */
    static void prepare(Client client) {
        List<List<?>> commands = new ArrayList<>(List.of(
                List.of("SET", "text", "t".repeat(200_000)), List.of("HSET", "hash", "field", "h".repeat(900))));
        commands.add(words(List.of("RPUSH", "list"), 5000, "1"));
        commands.add(
                Stream.concat(Stream.of("SADD", "set"), IntStream.range(0, 5000).mapToObj(i -> "m" + i))
                        .toList());
        assertThat(client.pipeline(commands)).noneMatch(Client::isError);
    }

    /** Does one random thing. The proxy may be killed meanwhile, or close a client that does not read. */
    void act() {
        try {
            client = client == null ? new Client(port) : client;
            int size = (int) Math.pow(largest, 0.7 + 0.3 * random.nextDouble());
            switch (random.nextInt(10)) {
                case 0, 1 -> write(size);
                case 2 -> check();
                case 3 -> send(size);
                case 4 -> misbehave(size);
                default -> ask(size);
            }
        } catch (UncheckedIOException closed) {
            assertThat(closed.getCause()).as("a reply that never came").isNotInstanceOf(SocketTimeoutException.class);
            close();
            Await.pause(100);
        }
    }

    /** Reads its two keys, which must be equal and hold a value that was written and not refused. */
    void check() {
        client = client == null ? new Client(port) : client;
        Object reply = client.call("MGET", name + "a", name + "b");
        if (!failed(reply)) {
            List<?> values = (List<?>) reply;
            assertThat(stamp(values.get(0))).isEqualTo(stamp(values.get(1))).isIn(possible);
        }
    }

    private void write(int size) {
        String value = Character.toString('a' + random.nextInt(26)).repeat(size / 8);
        List<List<?>> commands = new ArrayList<>(List.of(List.of("MULTI"), List.of("SET", name + "a", value)));
        commands.addAll(Collections.nCopies(random.nextInt(12), List.of("ECHO", value)));
        commands.add(List.of("SET", name + "b", value));
        if (Client.isError(client.pipeline(commands.subList(0, 1)).get(0))) {
            return;
        }
        client.pipeline(commands.subList(1, commands.size()));
        Set<String> before = Set.copyOf(possible);
        possible.add(stamp(value));
        Object reply = client.call("EXEC");
        if (!failed(reply)) {
            assertThat(((List<?>) reply).stream().filter(Client::isError)).isEmpty();
            possible = new HashSet<>(Set.of(stamp(value)));
        } else if (!reply.toString().contains("unknown")) {
            possible = new HashSet<>(before);
        }
    }

    private void send(int size) {
        int count = Math.min(size / 24, 1_000_000);
        Object reply = switch (random.nextInt(5)) {
            case 0 -> client.call("SET", "scratch", "x".repeat(size));
            case 1 -> client.call("SETRANGE", "scratch", size, "x");
            case 2 -> client.call("EVAL", "return #ARGV[1]", 0, "\377".repeat(size));
            case 3 -> client.call(words(List.of("SADD", "few"), count, "member").toArray());
            default -> client.call(words(List.of("EXISTS"), count / 8, "none").toArray());
        };
        failed(reply);
    }

    private void ask(int size) {
        switch (random.nextInt(8)) {
            case 0 -> expect(2 * (size / 250), List.of("HRANDFIELD", "hash", -(size / 250), "WITHVALUES"));
            case 1 -> expect(size / 8, List.of("SRANDMEMBER", "set", -(size / 8)));
            case 2 -> expect(1 + size / 100_000, words(List.of("MGET"), 1 + size / 100_000, "text"));
            case 3 -> expect(size / 200, words(List.of("HMGET", "hash"), size / 200, "field"));
            case 4 -> expect(size / 2000, words(List.of("COMMAND", "INFO"), size / 2000, "client"));
            case 5 -> expect(5000, words(List.of("SUNION"), 1 + size / 200_000, "set"));
            case 6 ->
                expect(
                        size / 1000,
                        List.of(
                                "EVAL",
                                "local s, t = string.rep('x', 4000), {} for i = 1, ARGV[1] do t[i] = s end return t",
                                0,
                                size / 1000));
            default -> {
                List<Object> sort = new ArrayList<>(List.of("SORT", "list"));
                IntStream.rangeClosed(0, size / 50_000).forEach(unused -> sort.addAll(List.of("GET", "#")));
                expect(5000 * (1 + size / 50_000), sort);
            }
        }
    }

    /** Leaves a transaction open, a command unfinished, replies unread or subscriptions in place, and then goes. */
    private void misbehave(int size) {
        switch (random.nextInt(4)) {
            case 0 ->
                client.sendRaw("MULTI\r\n"
                        + Client.encode(List.of("ECHO", "x".repeat(size / 8))).repeat(8));
            case 1 -> client.sendRaw("*2\r\n$4\r\nECHO\r\n$" + (size + 1) + "\r\n" + "x".repeat(size));
            case 2 -> client.sendRaw("GET text\r\nCOMMAND\r\n".repeat(1 + size / 200_000));
            default ->
                client.send(Stream.concat(
                                Stream.of("SUBSCRIBE"),
                                IntStream.range(0, size / 200).mapToObj(i -> name + i))
                        .toArray());
        }
        Await.pause(random.nextInt(300));
        close();
    }

    private void expect(int items, List<?> command) {
        Object reply = client.call(command.toArray());
        if (!failed(reply)) {
            assertThat(((List<?>) reply).size()).as("%s", command.get(0)).isEqualTo(items);
        }
    }

    private boolean failed(Object reply) {
        if (!Client.isError(reply)) {
            served.incrementAndGet();
            return false;
        }
        assertThat(reply.toString()).matches("-(OOM|EXECABORT|LOADING|CLUSTERDOWN|ERR .*(64 MiB|lua-time-limit)).*");
        refused.addAndGet(reply.toString().contains("memory-budget") ? 1 : 0);
        return true;
    }

    private static String stamp(Object value) {
        if (value instanceof String text && !text.isEmpty()) {
            assertThat(text.chars().allMatch(letter -> letter == text.charAt(0)))
                    .as("one letter")
                    .isTrue();
            return text.charAt(0) + "x" + text.length();
        }
        return String.valueOf(value);
    }

    static List<Object> words(List<?> start, int count, Object word) {
        List<Object> words = new ArrayList<>(start);
        words.addAll(Collections.nCopies(count, word));
        return words;
    }

    @Override
    public void close() {
        if (client != null) {
            client.close();
            client = null;
        }
    }
}
