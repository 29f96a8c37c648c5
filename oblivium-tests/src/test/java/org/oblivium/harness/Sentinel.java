package org.oblivium.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.List;

/** A real Redis Sentinel. */
public final class Sentinel extends ServerProcess {
    /** Starts it with these lines in its file. */
    public Sentinel start(String... lines) {
        try {
            Files.writeString(
                    folder.resolve("sentinel.conf"),
                    "bind 127.0.0.1\nport " + port + "\n" + String.join("\n", lines) + "\n");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        spawnAndWait();
        return this;
    }

    @Override
    protected List<String> command() {
        return List.of("redis-server", "sentinel.conf", "--sentinel");
    }
}
