package org.oblivium.release;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.oblivium.harness.Await;
import org.oblivium.harness.Client;
import org.oblivium.harness.Contents;
import org.oblivium.harness.Redis;
import org.oblivium.proxy.Oblivium;
import org.oblivium.proxy.config.Config;
import org.oblivium.proxy.state.Charter;
import org.oblivium.proxy.upkeep.Restore;

/** What each release stored opens with today's code, and holds what a real Redis does after the same commands. */
class FixturesTest {
    @AutoClose
    static final Redis ORACLE = new Redis().start();

    static List<Path> killed() throws IOException {
        return named("killed-.*");
    }

    static List<Path> backups() throws IOException {
        return named("backup");
    }

    static List<Path> restored() throws IOException {
        return named("restored");
    }

    static List<Path> migrated() throws IOException {
        return named("migrated");
    }

    static List<Path> grown() throws IOException {
        return named("grown");
    }

    static List<Path> members() throws IOException {
        return named("group-member");
    }

    @ParameterizedTest
    @MethodSource("killed")
    void aProxyThatWasKilledWithARoundOpen(Path zip) throws IOException {
        try (Fixture fixture = Fixture.open(Fixture.RELEASES.resolve(zip))) {
            assertThat(fixture.hasOpenRound()).isTrue();
            assertThat(fixture.inspect(Charter::wasCopied)).as("needs a repair").isFalse();
            check(fixture, fixture.settings(), List.of(Sample.data()));
        }
    }

    @Test
    void aReleasedStoreStaysAsItIsUntilAMigrationPacksIt() throws IOException {
        try (Fixture fixture = Fixture.open(Fixture.RELEASES.resolve("a407dd5/killed-waffle.zip"))) {
            try (Oblivium proxy = Oblivium.start(fixture.state(), fixture.settings());
                    Client client = new Client(proxy.port())) {
                assertThat(client.info("packing")).isEqualTo("no");
                int used = Integer.parseInt(client.info("used_blocks"));
                assertThat(Client.isError(client.call(
                                "OBLIVIUM",
                                "MIGRATE",
                                "capacity",
                                2 * Integer.parseInt(client.info("capacity_blocks")))))
                        .isFalse();
                Await.until(
                        "it is packed",
                        () -> client.info("packing").equals("yes")
                                && !client.text("OBLIVIUM", "TASK").contains("running"));
                assertThat(Integer.parseInt(client.info("used_blocks"))).isLessThan(used);
            }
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

    @ParameterizedTest
    @MethodSource("backups")
    void aBackup(Path zip) throws IOException {
        try (Fixture fixture = Fixture.open(Fixture.RELEASES.resolve(zip))) {
            check(
                    fixture,
                    restore(fixture, "scheme", "treebeard", "block-size", "40", "capacity", "400"),
                    List.of(Sample.data()));
        }
    }

    /** The first release wrote duplicates into restored collections, which need a repair. */
    @ParameterizedTest
    @MethodSource("restored")
    void aStoreThatWasRestoredAndThenWrittenTo(Path zip) throws IOException {
        try (Fixture fixture = Fixture.open(Fixture.RELEASES.resolve(zip))) {
            assertThat(fixture.inspect(Charter::wasCopied)).isTrue();
            check(fixture, fixture.settings(), List.of(Sample.data(), Sample.lastRewrites()));
        }
    }

    @ParameterizedTest
    @MethodSource("migrated")
    void aStoreThatWasMigratedTwice(Path zip) throws IOException {
        try (Fixture fixture = Fixture.open(Fixture.RELEASES.resolve(zip))) {
            check(fixture, fixture.settings(), List.of(Sample.data(), Sample.firstRewrites(), Sample.lastRewrites()));
        }
    }

    @ParameterizedTest
    @MethodSource("grown")
    void aStoreThatHasGrown(Path zip) throws IOException {
        try (Fixture fixture = Fixture.open(Fixture.RELEASES.resolve(zip))) {
            check(fixture, fixture.settings(), List.of(Sample.data(), Sample.lastRewrites()));
        }
    }

    @Test
    void aCollectionThatCannotBeRepairedIsRefusedUntilItCan() throws IOException {
        try (Fixture fixture = Fixture.open(Fixture.RELEASES.resolve("a407dd5/backup.zip"))) {
            Map<String, String> settings = restore(fixture, "block-size", "256");
            Map<String, String> cramped = new HashMap<>(settings);
            cramped.put("max-command-size", "2048");
            try (Oblivium proxy = Oblivium.start(fixture.state(), cramped);
                    Client client = new Client(proxy.port())) {
                assertThat(client.call("HGET", "small hash", "name")).isEqualTo("Ada");
                assertThat(client.text("ZADD", "ranks", 1, "m1")).contains("could not be repaired");
                assertThat(client.call("RENAME", "ranks", "moved")).isEqualTo(Client.OK);
                assertThat(client.text("ZSCORE", "moved", "m1")).contains("could not be repaired");
                assertThat(client.call("RENAME", "moved", "ranks")).isEqualTo(Client.OK);
            }
            check(fixture, settings, List.of(Sample.data()));
        }
    }

    /** Restores the fixture's backup with some settings changed, given as names and values, and returns them all. */
    private static Map<String, String> restore(Fixture fixture, String... changes) throws IOException {
        Map<String, String> settings = fixture.settings();
        for (int i = 0; i < changes.length; i += 2) {
            settings.put(changes[i], changes[i + 1]);
        }
        Config config = new Config(settings).with(Map.of("dir", fixture.state().toString()));
        Restore.run(fixture.folder.resolve("backup"), config, (phase, done) -> {});
        return settings;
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
