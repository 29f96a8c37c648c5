package org.oblivium.proxy.config;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.KeyFile;
import org.oblivium.crypto.MasterKey;

/** A key file and its passphrase. It is read once: that may be slow, and the file may be taken away afterwards. */
public final class KeySource {
    private final Path file;
    private final String passphrase;
    private @Nullable MasterKey key;

    KeySource(Path file, String passphrase) {
        this.file = file;
        this.passphrase = passphrase;
    }

    /** Another key file with the same passphrase. */
    public KeySource another(Path other) {
        return new KeySource(other, passphrase);
    }

    public Path file() {
        return file;
    }

    public synchronized MasterKey read() {
        key = key == null ? KeyFile.read(file, passphrase) : key;
        return key;
    }

    public synchronized MasterKey readOrCreate(RandomGenerator entropy) {
        if (key == null && !Files.exists(file)) {
            MasterKey made = MasterKey.generate(entropy);
            KeyFile.write(file, made, passphrase, entropy);
            key = made;
        }
        return read();
    }
}
