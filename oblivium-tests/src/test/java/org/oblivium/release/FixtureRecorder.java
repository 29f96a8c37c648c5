package org.oblivium.release;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.harness.Client;
import org.oblivium.harness.ServerProcess;
import org.oblivium.io.DurableFiles;

/**
 * Records a release's fixtures and public signatures. It is no test, and runs only when it is named; see
 * docs/internals.md. {@code oblivium.release} is a built checkout of the release, and {@code oblivium.name} its name.
 */
class FixtureRecorder {
    private static final Path CHECKOUT = Path.of(System.getProperty("oblivium.release"));
    private static final Path OUTPUT = Fixture.RELEASES.resolve(System.getProperty("oblivium.name"));
    private static final String LAUNCHER = CHECKOUT.resolve("oblivium").toString();
    private static final String SMALL = "capacity=256 block-size=64 snapshot-after=16kb ";

    /** The release's proxy, on a fixture's files. */
    private static final class Release extends ServerProcess {
        private final List<String> command = new ArrayList<>(List.of(LAUNCHER, "serve", "--port", "" + port));

        Release(Fixture fixture) throws IOException {
            command.addAll(flags(fixture));
            spawnAndWait();
        }

        @Override
        protected List<String> command() {
            return command;
        }

        void apply(List<List<?>> commands) {
            try (Client client = client()) {
                Sample.apply(client, commands);
            }
        }

        void operate(String... words) {
            List<String> all = new ArrayList<>(List.of(LAUNCHER));
            all.addAll(List.of(words));
            all.addAll(List.of("--proxy", "redis://127.0.0.1:" + port));
            run(all.toArray(String[]::new));
        }
    }

    @Test
    void signatures() throws IOException {
        Signatures.record(CHECKOUT, OUTPUT.resolve(Signatures.FILE));
    }

    @ParameterizedTest
    @CsvSource({
        "waffle, scheme=waffle backend=REDIS",
        "pancake, scheme=pancake backend=REDIS",
        "treebeard, scheme=treebeard backend=REDIS",
        "ortoa, scheme=ortoa backend=REDIS capacity=192 block-size=32",
        "ortoa-tee, scheme=ortoa ortoa.variant=tee",
        "two-round, scheme=two-round backend=REDIS",
        "encrypt-only, scheme=encrypt-only backend=REDIS",
        "sqoram, scheme=sqoram backend=file:FOLDER/volume",
        "embedded, scheme=waffle",
        "passphrase, backend=REDIS key-file=FOLDER/master.key key-passphrase=fixture"
    })
    void killedWithARoundOpen(String name, String settings) throws IOException {
        try (Fixture fixture = create(settings)) {
            try (Release release = new Release(fixture)) {
                release.apply(Sample.data());
            }
            for (int kills = 0; kills == 0 || !fixture.hasOpenRound(); kills++) {
                assertThat(kills).as("kills that found no round open").isLessThan(10);
                killUnderLoad(fixture);
            }
            fixture.save(OUTPUT.resolve("killed-" + name + ".zip"));
        }
    }

    @Test
    void groupMember() throws IOException {
        try (Fixture fixture = create("backend=REDIS key-file=FOLDER/master.key node-id=a peers=a=127.0.0.1:9714")) {
            try (Release release = new Release(fixture)) {
                release.apply(Sample.data());
            }
            killUnderLoad(fixture);
            fixture.save(OUTPUT.resolve("group-member.zip"));
        }
    }

    @Test
    void backupAndRestored() throws IOException {
        try (Fixture fixture = create("backend=REDIS key-file=FOLDER/master.key")) {
            Path backup = fixture.folder.resolve("backup");
            try (Release release = new Release(fixture)) {
                release.apply(Sample.data());
                release.operate("backup", backup.toString());
            }
            DurableFiles.deleteTree(fixture.state());
            fixture.store.call("FLUSHALL");
            fixture.save(OUTPUT.resolve("backup.zip"));

            List<String> restore = new ArrayList<>(List.of(LAUNCHER, "restore", backup.toString()));
            restore.addAll(flags(fixture));
            ServerProcess.run(restore.toArray(String[]::new));
            Files.delete(backup);
            try (Release release = new Release(fixture)) {
                release.apply(Sample.lastRewrites());
            }
            fixture.save(OUTPUT.resolve("restored.zip"));
        }
    }

    @Test
    void migratedTwice() throws IOException {
        try (Fixture fixture = create("backend=REDIS")) {
            try (Release release = new Release(fixture)) {
                release.apply(Sample.data());
                release.operate("migrate", "--scheme", "pancake");
                release.apply(Sample.firstRewrites());
                release.operate("migrate", "--capacity", "400", "--block-size", "48");
                release.apply(Sample.lastRewrites());
            }
            fixture.save(OUTPUT.resolve("migrated.zip"));
        }
    }

    @Test
    void grown() throws IOException {
        try (Fixture fixture = create("backend=REDIS")) {
            try (Release release = new Release(fixture)) {
                release.apply(Sample.data());
                release.operate("migrate", "--capacity", "512");
                release.apply(Sample.lastRewrites());
            }
            killUnderLoad(fixture);
            fixture.save(OUTPUT.resolve("grown.zip"));
        }
    }

    private static Fixture create(String settings) throws IOException {
        Fixture fixture = new Fixture();
        fixture.store.start();
        Files.write(fixture.folder.resolve(Fixture.SETTINGS), List.of((SMALL + settings).split(" ")));
        if (settings.contains("key-file")) {
            List<String> keygen = new ArrayList<>(
                    List.of(LAUNCHER, "keygen", fixture.settings().get("key-file")));
            if (settings.contains("key-passphrase")) {
                keygen.addAll(List.of("--key-passphrase", fixture.settings().get("key-passphrase")));
            }
            ServerProcess.run(keygen.toArray(String[]::new));
        }
        return fixture;
    }

    /** The load leaves the data as it is, so it does not matter how much of it was committed. */
    private static void killUnderLoad(Fixture fixture) throws IOException {
        try (Release release = new Release(fixture);
                Client client = release.client()) {
            // SELECT waits for the commands before it to pay, so the load takes many small rounds.
            client.sendRaw("SET short v\r\nZRANK ranks m3\r\nDBSIZE\r\nSELECT 0\r\n".repeat(500));
            for (int replies = 0; replies < 6; replies++) {
                client.read();
            }
            release.kill();
        }
    }

    private static List<String> flags(Fixture fixture) throws IOException {
        List<String> flags = new ArrayList<>(List.of("--dir", fixture.state().toString()));
        fixture.settings().forEach((name, value) -> flags.addAll(List.of("--set", name + "=" + value)));
        return flags;
    }
}
