package org.oblivium.proxy.node;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.MasterKey;
import org.oblivium.io.DurableFiles;
import org.oblivium.io.Failure;
import org.oblivium.proxy.config.KeySource;

/** The folder that holds the manifest, the journal and, by default, the key. One process has it at a time. */
final class StateFolder implements AutoCloseable {
    private final Path folder;
    private final KeySource keySource;
    private final FileChannel lock;
    private @Nullable Manifest manifest;

    private StateFolder(Path folder, KeySource keySource, FileChannel lock) {
        this.folder = folder;
        this.keySource = keySource;
        this.lock = lock;
    }

    /** Locks the folder, creating it if need be, and reads what it remembers. */
    static StateFolder open(Path folder, KeySource keySource) {
        StateFolder state = null;
        try {
            DurableFiles.createFolder(folder);
            state = new StateFolder(folder, keySource, DurableFiles.openEmpty(folder.resolve("lock")));
            state.load();
            return state;
        } catch (IOException | RuntimeException e) {
            if (state != null) {
                state.close();
            }
            throw e instanceof Failure failure ? failure : Failure.of("cannot open the state folder " + folder, e);
        }
    }

    private void load() throws IOException {
        if (lock.tryLock() == null) {
            throw new Failure("the state folder " + folder + " is locked by another process");
        }
        if (Files.exists(manifestFile())) {
            manifest = Manifest.read(manifestFile(), keySource::read, keySource.file());
        } else if (Files.exists(journal())) {
            throw new Failure("the state folder is corrupt: " + manifestFile() + " is missing");
        }
    }

    boolean isNew() {
        return manifest == null;
    }

    /** The settings that were fixed at the first start; none before it. */
    Map<String, String> remembered() {
        return manifest == null ? Map.of() : manifest.settings();
    }

    /** Makes the key, unless there is one, and fixes the settings for good. */
    void create(Map<String, String> settings, RandomGenerator entropy) {
        MasterKey key = keySource.readOrCreate(entropy);
        try {
            manifest = Manifest.create(manifestFile(), key, settings, entropy);
        } catch (IOException e) {
            throw Failure.of("cannot write " + manifestFile(), e);
        }
    }

    /** The master key, scoped to this store, so that one key file can serve several. */
    MasterKey key() {
        return keySource.read().scope(requireNonNull(manifest).storeId());
    }

    byte[] storeId() {
        return HexFormat.of().parseHex(requireNonNull(manifest).storeId());
    }

    Path path() {
        return folder;
    }

    Path journal() {
        return folder.resolve("journal");
    }

    private Path manifestFile() {
        return folder.resolve("manifest");
    }

    @Override
    public void close() {
        try {
            lock.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
