package org.oblivium.proxy.audit.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.proxy.config.Option;
import org.oblivium.spi.SettingException;

/** What the live audit keeps of a user's settings. */
class SetupTest {
    @TempDir
    Path folder;

    @Test
    void noPlaceOrSecretIsKeptOrOpened() {
        Map<String, String> given = new HashMap<>();
        Arrays.stream(Option.values())
                .map(Option::word)
                .filter(name -> name.matches("dir|backend(?!-max).*|.*file|.*pass.*|node-id|key-frequencies"))
                .forEach(name -> given.put(name, folder.resolve("missing").toString()));
        given.putAll(Map.of("port", "21000", "bind", "127.0.0.1", "metrics-port", "21001"));
        given.put("peers", "a=127.0.0.1:21002,b=127.0.0.1:21003,c=127.0.0.1:21004");
        Map<String, String> tuning =
                Map.of("scheme", "pancake", "pancake.batch-size", "4", "round-interval", "20", "capacity", "4096");
        given.putAll(tuning);

        Setup setup = new Setup(given, 0, 0);
        assertThat(setup.settings()).isEqualTo(tuning);
        assertThat(setup.replaced()).hasSize(given.size() - tuning.size());
        assertThat(setup.nodes()).isEqualTo(3);
        assertThat(IntStream.range(20_990, 21_010).filter(setup::isUsersPort))
                .containsExactly(21_000, 21_001, 21_002, 21_003, 21_004);
    }

    @Test
    void aTopologyGivesTheShapeAndTheSharedSettings() throws IOException {
        Path file = Files.writeString(folder.resolve("topology.conf"), """
                set scheme treebeard
                set capacity 2000000
                node x 127.0.0.1:21000
                node y 127.0.0.1:21001
                shard 0 x 127.0.0.1:21002
                shard 1 y 127.0.0.1:21003
                oram 0 y
                """);
        Setup setup = new Setup(Map.of("topology", file.toString(), "capacity", "4096"), 0, 0);
        assertThat(setup.describe())
                .isEqualTo("treebeard with 4,096 blocks of 1,024 bytes, on 2 proxies with 2 shards");
        assertThat(setup.isUsersPort(21_003)).isTrue();
    }

    @ParameterizedTest
    @CsvSource({
        "scheme=sqoram, 0, audit it without --live",
        "scheme=oram, 0, scheme must be one of",
        "capacity=64, 0, capacity must be 512 to",
        "capacity=2000000, 0, use --set capacity",
        "round-interval=5000, 0, round-interval for --live",
        "scheme=encrypt-only round-interval=10, 0, round-interval must be 0",
        "round-interval=10, 2, round-interval must be 0",
        "scheme=waffle, 2, must have one shard",
        "peers=a=127.0.0.1:21000, 2, must not be given with peers",
        "pancake.batch-size=4, 0, not a setting of scheme waffle"
    })
    void refusesWhatCannotBeAudited(String settings, int shards, String message) {
        Map<String, String> given = Arrays.stream(settings.split(" "))
                .map(setting -> setting.split("=", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
        assertThatThrownBy(() -> new Setup(given, 0, shards))
                .isInstanceOf(SettingException.class)
                .hasMessageContaining(message);
    }
}
