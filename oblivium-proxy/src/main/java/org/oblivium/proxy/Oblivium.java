package org.oblivium.proxy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.oblivium.io.Failure;
import org.oblivium.proxy.config.Config;
import org.oblivium.proxy.config.Option;
import org.oblivium.proxy.config.Sources;
import org.oblivium.proxy.node.Node;
import org.oblivium.spi.SettingException;
import org.slf4j.LoggerFactory;

/**
 * A proxy inside a Java program. Connect any Redis client to its port on loopback.
 *
 * <pre>{@code
 * try (Oblivium proxy = Oblivium.start(folder, Map.of("capacity", "4096"))) {
 *     String uri = "redis://127.0.0.1:" + proxy.port();
 * }
 * }</pre>
 */
public final class Oblivium implements AutoCloseable {
    /** A second try at a folder's lock from the same process would release it. */
    private static final Set<Path> FOLDERS = ConcurrentHashMap.newKeySet();

    private final Node node;
    private final Path folder;
    private boolean closed;

    private Oblivium(Node node, Path folder) {
        this.node = node;
        this.folder = folder;
    }

    /**
     * Starts a proxy, and returns once it serves commands.
     *
     * @param folder the state folder, which is made if it is missing
     * @param settings those of {@code oblivium serve}. The port is a free one unless it is named. No variable is read.
     * @throws SettingException if a setting is unknown or cannot work
     * @throws Failure if the folder, the key, the port or the store cannot be used
     */
    public static Oblivium start(Path folder, Map<String, String> settings) {
        Map<String, String> given = new HashMap<>(Sources.gather(null, Map.of(), settings));
        if (given.put(Option.DIR.word(), folder.toString()) != null) {
            throw new SettingException("dir must not be among the settings, since the folder is an argument");
        }
        given.putIfAbsent(Option.PORT.word(), "0");
        Oblivium proxy = new Oblivium(new Node(new Config(given)), identity(folder));
        if (!FOLDERS.add(proxy.folder)) {
            throw new Failure("the state folder " + folder + " is in use by another proxy in this program");
        }
        try {
            proxy.node.start(formatted -> {});
        } catch (RuntimeException | Error e) {
            proxy.close();
            throw e;
        }
        new Thread(proxy::closeWhenStopped, "oblivium-lifetime").start();
        return proxy;
    }

    public int port() {
        return node.port();
    }

    /** Answers the commands that have arrived, and stops. The data stays, for the next start on the same folder. */
    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            node.close();
            FOLDERS.remove(folder);
        }
    }

    /** A client's {@code SHUTDOWN}, or a fault, ends the proxy and not the program. */
    private void closeWhenStopped() {
        try (Oblivium self = this) {
            self.node.awaitStop();
        } catch (RuntimeException e) {
            LoggerFactory.getLogger(Oblivium.class).error("the proxy on port {} has stopped", port(), e);
        }
    }

    private static Path identity(Path folder) {
        try {
            return folder.toFile().getCanonicalFile().toPath();
        } catch (IOException e) {
            throw Failure.of("cannot open the state folder " + folder, e);
        }
    }
}
