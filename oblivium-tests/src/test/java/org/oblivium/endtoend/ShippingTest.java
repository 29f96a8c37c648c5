package org.oblivium.endtoend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.oblivium.harness.Await;
import org.oblivium.harness.Outcome;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;
import org.oblivium.harness.ServerProcess;

/** What users get: the tarball, the image's entry point, a clone, and the example of a scheme. */
class ShippingTest {
    private static final Path EXAMPLE = Proxy.ROOT.resolve("docs/example-scheme/src");
    private static final Path JDK = Path.of(System.getProperty("java.home"), "bin");

    @TempDir
    static Path folder;

    static Path home;
    static Path plugin;

    @BeforeAll
    static void unpackAndBuildTheExample() throws IOException {
        home = Files.createDirectory(folder.resolve("un packed"));
        run(
                "tar",
                "-xzf",
                only(Proxy.ROOT.resolve("oblivium-proxy/target"), "oblivium-*.tar.gz"),
                "-C",
                home,
                "--strip-components=1");
        Path classes = folder.resolve("classes");
        Path sources = EXAMPLE.resolve("main/java/example");
        plugin = home.resolve("plugins/linear-scan.jar");
        run(
                JDK.resolve("javac"),
                "-cp",
                only(home.resolve("lib"), "oblivium-spi-*.jar") + ":" + only(home.resolve("lib"), "jspecify-*.jar"),
                "-d",
                classes,
                sources.resolve("LinearScan.java"),
                sources.resolve("LinearScanProvider.java"));
        run(JDK.resolve("jar"), "cf", plugin, "-C", classes, ".", "-C", EXAMPLE.resolve("main/resources"), ".");
    }

    @Test
    void theTarballServesAPluginWithTheImagesSettings() throws IOException {
        String image = Files.readString(home.resolve("docker/Dockerfile"));
        assertThat(image)
                .contains(
                        "ENTRYPOINT [\"/opt/oblivium/oblivium\"]\nCMD [\"serve\"]",
                        "[\"bash\", \"/opt/oblivium/docker/ready.sh\"]");
        try (Redis store = new Redis().start();
                Launched proxy = new Launched(home)) {
            Pattern.compile("(?m)^ +(OBLIVIUM_\\w+|JAVA_OPTS)(?:=|: )(.*?)(?: \\\\)?$")
                    .matcher(image + Files.readString(home.resolve("docker/compose.yml")))
                    .results()
                    .forEach(setting -> proxy.environment.put(
                            setting.group(1),
                            setting.group(2)
                                    .replace("0.0.0.0", "127.0.0.1")
                                    .replace("9121", "" + ServerProcess.freePort())
                                    .replace("/var/lib", "" + proxy.folder)
                                    .replace("redis://store:6379", store.uri())
                                    .replaceAll("\\$\\{.*}", "chosen")));
            proxy.environment.put("OBLIVIUM_SCHEME", "linear-scan");
            Supplier<Integer> check = () -> Outcome.of(proxy.environment, "bash", home.resolve("docker/ready.sh"))
                    .code();
            assertThat(check.get()).isNotZero();

            proxy.spawnAndWaitToServe();
            Await.until("the health check passes", () -> check.get() == 0);
            assertThat(run("redis-cli", "-p", proxy.port, "--no-auth-warning", "-a", "chosen", "incr", "visits"))
                    .isEqualTo("1");
            assertThat(proxy.output()).contains("Serving linear-scan").doesNotContain("WARN");
            assertThat(store.call("DBSIZE")).isNotEqualTo(0L);
        }
    }

    /** Of Oblivium, only the three jars that the example's pom names are on the class path. */
    @Test
    void theExampleKeepsTheContract() throws IOException {
        String classPath = Stream.concat(
                        Stream.of(
                                        plugin,
                                        EXAMPLE.resolve("test/resources"),
                                        only(home.resolve("lib"), "oblivium-spi-*.jar"),
                                        only(home.resolve("lib"), "oblivium-core-*.jar"),
                                        only(Proxy.ROOT.resolve("oblivium-tests/target"), "*-contract.jar"))
                                .map(Path::toString),
                        Arrays.stream(System.getProperty("java.class.path").split(":"))
                                .filter(entry ->
                                        !entry.startsWith(Proxy.ROOT + "/oblivium-") && !entry.contains("jazzer")))
                .collect(Collectors.joining(":"));
        assertThat(run(
                        JDK.resolve("java"),
                        "-XX:+UseSerialGC",
                        "-cp",
                        classPath,
                        "org.junit.platform.console.ConsoleLauncher",
                        "execute",
                        "--select-package",
                        "org.oblivium.contract",
                        "--disable-ansi-colors",
                        "--fail-if-no-tests"))
                .contains("DurabilityContractTest", "LeakContractTest", "linear-scan")
                .containsPattern(" 0 tests failed");
    }

    @Test
    void aCloneBuildsItselfAndServes() {
        assumeTrue(Files.exists(Proxy.ROOT.resolve(".git")), "this copy of the source is no Git repository");
        Path clone = folder.resolve("clone");
        run("git", "clone", "--quiet", Proxy.ROOT, clone);
        try (Launched proxy = new Launched(clone)) {
            proxy.environment.putAll(Map.of(
                    "OBLIVIUM_CAPACITY",
                    "256",
                    "MAVEN_OPTS",
                    "-XX:TieredStopAtLevel=1 " + System.getenv().getOrDefault("MAVEN_OPTS", "")));
            proxy.spawnAndWaitToServe();
            assertThat(run("redis-cli", "-p", proxy.port, "incr", "visits")).isEqualTo("1");
        }
    }

    private static String run(Object... command) {
        return Outcome.of(Map.of(), command).success();
    }

    private static Path only(Path parent, String glob) throws IOException {
        try (DirectoryStream<Path> found = Files.newDirectoryStream(parent, glob)) {
            List<Path> files = StreamSupport.stream(found.spliterator(), false).toList();
            assertThat(files).as("%s in %s", glob, parent).hasSize(1);
            return files.get(0);
        }
    }

    /** A plain {@code oblivium serve}, from another copy of the launcher. */
    private static final class Launched extends ServerProcess {
        private final Path root;

        Launched(Path root) {
            this.root = root;
            environment.put("OBLIVIUM_PORT", "" + port);
        }

        void spawnAndWaitToServe() {
            spawnAndWait();
            Await.until("it says how to connect", () -> output().contains("Try: redis-cli"));
        }

        @Override
        protected List<String> command() {
            return List.of(root.resolve("oblivium").toString(), "serve");
        }
    }
}
