package org.oblivium.release;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.oblivium.harness.Client;
import org.oblivium.harness.Contents;
import org.oblivium.harness.Redis;
import org.oblivium.proxy.Oblivium;

/** What each release stored opens with today's code, and holds what a real Redis does after the same commands. */
class FixturesTest {
    @AutoClose
    static final Redis ORACLE = new Redis().start();

    static List<Path> killed() throws IOException {
        return named("killed-.*");
    }

    static List<Path> members() throws IOException {
        return named("group-member");
    }

    @ParameterizedTest
    @MethodSource("killed")
    void aProxyThatWasKilledWithARoundOpen(Path zip) throws IOException {
        try (Fixture fixture = Fixture.open(Fixture.RELEASES.resolve(zip))) {
            assertThat(fixture.hasOpenRound()).isTrue();
            check(fixture, fixture.settings(), List.of(Sample.data()));
        }
    }

    @ParameterizedTest
    @MethodSource("members")
    void aMemberOfAGroup(Path zip) throws IOException {
        try (Fixture fixture = Fixture.open(Fixture.RELEASES.resolve(zip))) {
            check(fixture, fixture.settings(), List.of(Sample.data()));
        }
    }

    /** Compares the data, changes it member by member, and compares it again after a restart. */
    private static void check(Fixture fixture, Map<String, String> settings, List<List<List<?>>> history) {
        List<List<?>> changes = List.of(
                List.of("HSET", "hash", "f2", "changed", "added", "v"),
                List.of("HDEL", "hash", "f1", "f5"),
                List.of("SADD", "set", "m2", "added"),
                List.of("SREM", "set", "m1", "m5"),
                List.of("ZINCRBY", "ranks", 10, "m2"),
                List.of("ZREM", "ranks", "m1", "m5"),
                List.of("LSET", "list", 9, "changed"),
                List.of("XACK", "stream", "readers", "1-1"),
                List.of("XREADGROUP", "GROUP", "readers", "second", "COUNT", 1, "STREAMS", "stream", ">"),
                List.of("APPEND", "long", "more"),
                List.of("PEXPIRETIME", "long"),
                List.of("PEXPIRETIME", "set"),
                List.of("FCALL", "seven", 0));
        try (Client oracle = ORACLE.client()) {
            Sample.apply(oracle, List.of(List.of("FLUSHALL"), List.of("FUNCTION", "FLUSH")));
            history.forEach(commands -> Sample.apply(oracle, commands));
            try (Oblivium proxy = Oblivium.start(fixture.state(), settings);
                    Client client = new Client(proxy.port())) {
                Contents.assertSame(oracle, client);
                assertThat(client.pipeline(changes)).isEqualTo(oracle.pipeline(changes));
            }
            try (Oblivium proxy = Oblivium.start(fixture.state(), settings);
                    Client client = new Client(proxy.port())) {
                Contents.assertSame(oracle, client);
                assertThat(client.info("lost_blocks")).isEqualTo("0");
            }
        }
    }

    private static List<Path> named(String pattern) throws IOException {
        try (Stream<Path> files = Files.walk(Fixture.RELEASES)) {
            return files.filter(file -> file.getFileName().toString().matches(pattern + "\\.zip"))
                    .map(Fixture.RELEASES::relativize)
                    .sorted()
                    .toList();
        }
    }
}
