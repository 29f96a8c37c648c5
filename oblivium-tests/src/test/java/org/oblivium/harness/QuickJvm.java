package org.oblivium.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import org.oblivium.crypto.KeyFile;

/**
 * Options for a JVM that lives for seconds. The optimising compiler would only take the cores from it, so it is kept to
 * the ciphers, which are many times slower without it, and no profiles are gathered for it. An archive of the classes, made once from a real start, spares the
 * JVM a third of its start.
 */
public final class QuickJvm {
    private static final String PLAIN = "-XX:+UnlockDiagnosticVMOptions -XX:CompilerDirectivesFile="
            + Proxy.ROOT.resolve("oblivium-tests/src/test/resources/compiler-directives.json")
            + " -XX:-DisplayVMOutput -XX:+UseSerialGC -XX:-UseTransparentHugePages -Xlog:disable"
            + " -XX:-C1ProfileCalls -XX:-C1ProfileVirtualCalls -XX:-C1ProfileInlinedCalls -XX:-C1ProfileBranches -XX:-C1ProfileCheckcasts";
    public static final String OPTIONS = PLAIN + " -XX:SharedArchiveFile=" + archive();

    private QuickJvm() {}

    private static Path archive() {
        try (Redis store = new Redis().start()) {
            Path archive = Files.createTempFile("oblivium-test-", ".jsa");
            archive.toFile().deleteOnExit();
            Path key = store.folder.resolve("master.key");
            KeyFile.create(key, new SecureRandom());
            ProcessBuilder builder = new ProcessBuilder(
                    Proxy.LAUNCHER,
                    "serve",
                    "--port",
                    "" + ServerProcess.freePort(),
                    "--dir",
                    store.folder.resolve("state").toString(),
                    "--key-file",
                    key.toString(),
                    "--backend",
                    store.uri(),
                    "--capacity",
                    "64",
                    "--node-id",
                    "a",
                    "--peers",
                    "a=127.0.0.1:" + ServerProcess.freePort());
            builder.environment().put("JAVA_OPTS", PLAIN + " -XX:ArchiveClassesAtExit=" + archive);
            Process proxy = builder.redirectErrorStream(true).start();
            try (BufferedReader output = proxy.inputReader()) {
                assertThat(output.lines().anyMatch(line -> line.startsWith("Try: ")))
                        .as("a proxy starts")
                        .isTrue();
                proxy.toHandle().destroy();
                output.transferTo(Writer.nullWriter());
            }
            proxy.onExit().join();
            return archive;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
