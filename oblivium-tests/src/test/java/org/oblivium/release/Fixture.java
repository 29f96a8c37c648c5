package org.oblivium.release;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;
import org.oblivium.journal.Journal;
import org.oblivium.journal.State;
import org.oblivium.proxy.config.Config;
import org.oblivium.proxy.state.StateFolder;

/**
 * What a release left on disk, as a zip file: a state folder in {@code state}, its Redis store in {@code dump.rdb}, and
 * the settings that it ran with. In those, {@code FOLDER} stands for where the files are, and {@code REDIS} for the store.
 */
final class Fixture implements AutoCloseable {
    static final Path RELEASES = Proxy.ROOT.resolve("oblivium-tests/src/test/resources/release");
    static final String SETTINGS = "settings.properties";

    final Redis store = new Redis();
    final Path folder = store.folder;

    /** Unpacks a fixture, and starts its store. */
    static Fixture open(Path zip) throws IOException {
        Fixture fixture = new Fixture();
        try (ZipInputStream in = new ZipInputStream(Files.newInputStream(zip))) {
            for (ZipEntry entry = in.getNextEntry(); entry != null; entry = in.getNextEntry()) {
                Path file = fixture.folder.resolve(entry.getName());
                Files.createDirectories(file.getParent());
                Files.copy(in, file);
                Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
            }
        }
        fixture.store.start();
        return fixture;
    }

    void save(Path zip) throws IOException {
        store.call("SAVE");
        Files.createDirectories(zip.getParent());
        try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(zip));
                Stream<Path> files = Files.walk(folder)) {
            // Logs for people, the spare journal file and RocksDB's unpacked library hold no data.
            for (Path file : files.filter(Files::isRegularFile)
                    .filter(file -> !file.getFileName().toString().matches("output\\.log|LOG(\\.old.*)?|spare|.*\\.so"))
                    .sorted()
                    .toList()) {
                out.putNextEntry(new ZipEntry(folder.relativize(file).toString()));
                Files.copy(file, out);
            }
        }
    }

    Path state() {
        return folder.resolve("state");
    }

    Map<String, String> settings() throws IOException {
        Properties stored = new Properties();
        try (Reader in = Files.newBufferedReader(folder.resolve(SETTINGS))) {
            stored.load(in);
        }
        Map<String, String> settings = new HashMap<>();
        stored.forEach((name, value) -> settings.put(
                (String) name,
                ((String) value).replace("FOLDER", folder.toString()).replace("REDIS", store.uri())));
        return settings;
    }

    /** Whether the journal of a node without peers holds the intent of a round that it has not closed. */
    boolean hasOpenRound() throws IOException {
        return inspect(state -> state.back().bytes("driver/intent").size() > 0);
    }

    boolean inspect(Predicate<State> question) throws IOException {
        try (StateFolder state = StateFolder.open(
                        state(),
                        new Config(settings())
                                .with(Map.of("dir", state().toString()))
                                .key());
                Journal journal = state.loneJournal(Long.MAX_VALUE)) {
            return question.test(journal.recover());
        }
    }

    @Override
    public void close() {
        store.close();
    }
}
