package org.oblivium.release;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.oblivium.harness.Client;

/**
 * The data in the fixtures, as the commands that make it. A test gives the same commands to a real Redis and compares
 * the two. Never change them: the fixtures of past releases were made from these.
 */
final class Sample {
    static final int MEMBERS = 24;

    /** The start of the year 2200, so that no key expires while the fixtures are in use. */
    private static final long DEADLINE = 7_258_118_400_000L;

    private Sample() {}

    /** Every type, in collections of one page and of several, in two databases that are then swapped. */
    static List<List<?>> data() {
        List<List<?>> commands = new ArrayList<>(List.of(
                List.of("SET", "short", "v"),
                List.of("SET", "empty", ""),
                List.of("SET", "long", "patient record \0\u00ff ".repeat(12), "PXAT", DEADLINE),
                List.of("INCRBY", "counter", 41),
                List.of("SETBIT", "bits", 700, 1),
                List.of("PFADD", "visitors", "a", "b", "c"),
                List.of("GEOADD", "places", 13.36, 38.11, "Palermo", 15.08, 37.5, "Catania"),
                List.of("HSET", "small hash", "name", "Ada", "ward", 7),
                List.of("SADD", "numbers", 3, 1, 2),
                List.of("HSET", "wide hash", "f", "x".repeat(150)),
                List.of(
                        "FUNCTION",
                        "LOAD",
                        "#!lua name=ward\nredis.register_function('seven', function() return 7 end)")));
        for (int i = 0; i < MEMBERS; i++) {
            commands.addAll(List.of(
                    List.of("HSET", "hash", "f" + i, "v" + i),
                    List.of("SADD", "set", "m" + i),
                    List.of("ZADD", "ranks", i % 7 + 0.5, "m" + i),
                    List.of("RPUSH", "list", "item " + i)));
        }
        for (int i = 1; i <= 5; i++) {
            commands.add(List.of("XADD", "stream", i + "-1", "note", "n" + i));
        }
        commands.addAll(List.of(
                List.of("XGROUP", "CREATE", "stream", "readers", 0),
                List.of("XREADGROUP", "GROUP", "readers", "first", "COUNT", 2, "STREAMS", "stream", ">"),
                List.of("PEXPIREAT", "set", DEADLINE),
                List.of("SELECT", 3),
                List.of("HSET", "elsewhere", "f", "v"),
                List.of("SWAPDB", 3, 9),
                List.of("SELECT", 0)));
        return commands;
    }

    /** What the first release was given after a migration, when it could find no member that was already there. */
    static List<List<?>> firstRewrites() {
        return List.of(
                List.of("HSET", "hash", "f1", "second", "f2", "second", "new", "second"),
                List.of("SADD", "set", "m1", "m2", "new"),
                List.of("ZADD", "ranks", 100, "m1", 2.5, "m2", 3, "new"));
    }

    /** What it was given after a restore or a second migration. One score falls, and one stays as it was. */
    static List<List<?>> lastRewrites() {
        return List.of(
                List.of("HSET", "hash", "f2", "last", "f3", "last"),
                List.of("HSET", "small hash", "ward", 8),
                List.of("SADD", "set", "m2", "m3"),
                List.of("ZADD", "ranks", -1, "m2", 3.5, "m3", -5, "m4"));
    }

    static void apply(Client client, List<List<?>> commands) {
        assertThat(client.pipeline(commands)).noneMatch(Client::isError);
    }
}
