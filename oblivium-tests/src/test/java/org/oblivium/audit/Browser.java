package org.oblivium.audit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.net.httpserver.HttpServer;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * What headless Chromium made of a page that was served on loopback.
 *
 * @param console its messages, which include every load that the page's policy stopped
 * @param requests the paths that it asked the server for
 */
record Browser(String document, List<String> console, List<String> requests) {
    static Browser open(String html, Path folder) throws IOException, InterruptedException {
        List<String> requests = new CopyOnWriteArrayList<>();
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
        server.createContext("/", exchange -> {
            requests.add(exchange.getRequestURI().getPath());
            exchange.getResponseHeaders().set("Content-Type", "text/html");
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(html.getBytes(UTF_8));
            exchange.close();
        });
        Path run = Files.createTempDirectory(folder, "chromium");
        List<String> command = new ArrayList<>(List.of(
                program(),
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--no-proxy-server",
                "--user-data-dir=" + run.resolve("profile"),
                "--enable-logging=stderr",
                "--dump-dom"));
        if (System.getProperty("user.name").equals("root")) {
            command.add("--no-sandbox");
        }
        command.add("http://127.0.0.1:" + server.getAddress().getPort() + "/report.html");
        server.start();
        Process chromium = new ProcessBuilder(command)
                .redirectOutput(run.resolve("document").toFile())
                .redirectError(run.resolve("log").toFile())
                .start();
        try {
            assertThat(chromium.waitFor(2, TimeUnit.MINUTES))
                    .as("Chromium ends")
                    .isTrue();
            List<String> log = Files.readAllLines(run.resolve("log"), ISO_8859_1);
            assertThat(chromium.exitValue()).as(String.join("\n", log)).isZero();
            return new Browser(
                    Files.readString(run.resolve("document")),
                    log.stream().filter(line -> line.contains(":CONSOLE")).toList(),
                    requests);
        } finally {
            chromium.destroyForcibly();
            server.stop(0);
        }
    }

    private static String program() {
        Optional<String> found = Stream.of("chromium", "chromium-browser", "google-chrome")
                .flatMap(name -> Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
                        .map(folder -> Path.of(folder, name)))
                .filter(Files::isExecutable)
                .map(Path::toString)
                .findFirst();
        String missing = "this test needs chromium on the PATH";
        assumeTrue(found.isPresent() || System.getenv("CI") != null, missing);
        return found.orElseThrow(() -> new AssertionError(missing));
    }
}
