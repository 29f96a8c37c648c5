package org.oblivium.proxy.internal;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import org.oblivium.crypto.KeyFile;
import org.oblivium.io.DurableFiles;
import org.oblivium.io.Failure;

/** The processes and the temporary folder of one measurement. Closing it removes them, and so does a signal. */
public final class Workspace implements AutoCloseable {
    /** The shell becomes the server, and leaves behind a watcher that ends it when the standard input closes. */
    private static final String REDIS = """
            command -v redis-server >/dev/null || { echo "it is not on the PATH; install Redis 7 or later"; exit 1; }
            exec 3<&0
            (read -r _ <&3; kill -9 $$) >/dev/null 2>&1 &
            exec redis-server --bind 127.0.0.1 --save '' --rdbcompression no --rdbchecksum no "$@"
            """;

    private final String childMain;
    private final Path folder;
    private final Supervisor supervisor = new Supervisor();
    private final Thread hook = new Thread(this::clear, "oblivium-cleanup");
    private boolean cleared;

    /**
     * Makes a folder in {@code scratch} whose name starts with {@code prefix}.
     *
     * @param childMain a class whose {@code main} holds the {@link Lifeline} and runs a sub-command
     */
    public Workspace(Path scratch, String prefix, String childMain) throws IOException {
        this.childMain = childMain;
        folder = Files.createTempDirectory(scratch, prefix).toAbsolutePath();
        Runtime.getRuntime().addShutdownHook(hook);
    }

    public static int freePort() throws IOException {
        try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return probe.getLocalPort();
        }
    }

    public Path file(String name) {
        return folder.resolve(name);
    }

    /** The master key, which is made at first need. */
    public synchronized Path keyFile() {
        Path key = file("master.key");
        if (!cleared && !Files.exists(key)) {
            KeyFile.create(key, new SecureRandom());
        }
        return key;
    }

    /** The key for a storage node, which is derived from the master key at first need. */
    public synchronized Path nodeKeyFile() {
        Path key = file("node.key");
        if (!cleared && !Files.exists(key)) {
            KeyFile.writeNodeKey(key, KeyFile.read(keyFile()), "", new SecureRandom());
        }
        return key;
    }

    /** A Redis that starts from the last {@code SAVE}, if there was one, and may take half of the machine's memory. */
    public Child redis(int port) throws IOException {
        long memory =
                ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
        Child redis = start(
                "redis-server",
                new ProcessBuilder(
                        "sh",
                        "-c",
                        REDIS,
                        "sh",
                        "--port",
                        "" + port,
                        "--dir",
                        "" + folder,
                        "--maxmemory",
                        "" + memory / 2));
        redis.awaitReady(() -> RedisProbe.serves(redis.handle(), port));
        return redis;
    }

    /** Starts a sub-command in a JVM with this one's options and then {@code options}, and waits until it serves. */
    public Child oblivium(String name, List<String> options, List<String> arguments) throws IOException {
        Child child = launch(name, options, arguments);
        child.awaitReady();
        return child;
    }

    /** Starts a sub-command without waiting for it, since the members of a group can only start together. */
    public Child launch(String name, List<String> options, List<String> arguments) throws IOException {
        List<String> all = new ArrayList<>(List.of("-Djava.io.tmpdir=" + folder));
        all.addAll(options);
        return start(name, Supervisor.jvm(all, childMain, arguments));
    }

    private Child start(String name, ProcessBuilder recipe) throws IOException {
        return supervisor.start(name, recipe, line -> {}).orElseThrow(() -> new Failure("interrupted"));
    }

    private synchronized void clear() {
        cleared = true;
        supervisor.close();
        try {
            DurableFiles.deleteTree(folder);
        } catch (IOException e) {
            System.err.println("oblivium: cannot delete " + folder + ": " + Failure.reason(e));
        }
    }

    @Override
    public void close() {
        clear();
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException signalled) {
            // Whatever failed did so because the servers were stopped. This waits for the JVM to end, and reports
            // nothing.
            System.exit(0);
        }
    }
}
