package org.oblivium.harness;

import java.util.List;
import java.util.stream.Stream;

/** A real {@code redis-server}. */
public final class Redis extends ServerProcess {
    private final List<String> flags;

    public Redis(String... flags) {
        this.flags = List.of(flags);
    }

    /** A Redis that forces every write to disk. */
    public static Redis durable() {
        return new Redis("--appendonly", "yes", "--appendfsync", "always");
    }

    public Redis start() {
        spawnAndWait();
        return this;
    }

    public String uri() {
        return "redis://127.0.0.1:" + port;
    }

    @Override
    protected List<String> command() {
        return Stream.concat(
                        Stream.of("redis-server", "--bind", "127.0.0.1", "--port", "" + port, "--save", ""),
                        flags.stream())
                .toList();
    }
}
