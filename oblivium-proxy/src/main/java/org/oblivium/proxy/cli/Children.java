package org.oblivium.proxy.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.BufferedReader;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.oblivium.io.Failure;
import org.oblivium.spi.SettingException;
import picocli.CommandLine.ExitCode;

/** The processes of {@code oblivium local}. Each stops when its standard input closes, so none outlives this one. */
final class Children implements AutoCloseable {
    /** The system property that makes {@code serve} stop at the end of its standard input. */
    static final String LIFELINE = "oblivium.lifeline";

    private static final int KILLED = 137;
    private static final Duration RESTART_PAUSE = Duration.ofSeconds(3);
    private static final String REDIS = """
            command -v redis-server >/dev/null || { echo "redis-server is not installed; install it, or give a backend"; exit 1; }
            redis-server --bind 127.0.0.1 --port "$1" --save '' --appendonly yes --appendfsync always --logfile redis.log &
            read -r _; kill $!; wait""";

    /** A child has begun to serve if {@code exitCode} is negative, and has ended otherwise. */
    private record News(String name, int exitCode) {}

    private final Map<String, ProcessBuilder> recipes = new HashMap<>();
    private final Deque<Process> running = new ArrayDeque<>();
    private final BlockingQueue<News> news = new LinkedBlockingQueue<>();
    private boolean closed;

    void startRedis(LocalPlan.Store store) {
        start(
                "redis",
                new ProcessBuilder("sh", "-c", REDIS, "sh", Integer.toString(store.port()))
                        .directory(store.folder().toFile()));
    }

    /** The settings go by the environment, where other users cannot read a password. */
    void startNode(String name, Map<String, String> settings) {
        List<String> command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of(
                "-D" + LIFELINE + "=true",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName(),
                "serve"));
        ProcessBuilder recipe = new ProcessBuilder(command);
        recipe.environment().keySet().removeIf(variable -> variable.startsWith("OBLIVIUM_"));
        settings.forEach((setting, value) -> recipe.environment()
                .put("OBLIVIUM_" + setting.toUpperCase(Locale.ROOT).replaceAll("[.-]", "_"), value));
        recipes.put(name, recipe);
        start(name, recipe);
    }

    /** Returns when all nodes have stopped of their own accord, and throws if a process fails. */
    void supervise(Runnable allServe) {
        Set<String> starting = new HashSet<>(recipes.keySet());
        try {
            while (!recipes.isEmpty()) {
                News next = news.take();
                if (next.exitCode < 0) {
                    if (starting.remove(next.name) && starting.isEmpty()) {
                        allServe.run();
                    }
                } else if (next.exitCode == KILLED && recipes.containsKey(next.name)) {
                    System.out.println(
                            "[" + next.name + "] was killed; starting it again in " + RESTART_PAUSE.toSeconds() + " s");
                    Thread.sleep(RESTART_PAUSE.toMillis());
                    start(next.name, requireNonNull(recipes.get(next.name)));
                } else if (next.exitCode == ExitCode.USAGE) {
                    throw new SettingException("node " + next.name + " has refused its settings");
                } else if (next.exitCode != 0) {
                    throw new Failure("process " + next.name + " has ended with code " + next.exitCode);
                } else {
                    recipes.remove(next.name);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized void start(String name, ProcessBuilder recipe) {
        if (closed) {
            return;
        }
        try {
            Process process = recipe.redirectErrorStream(true).start();
            running.push(process);
            System.out.println("[" + name + "] is process " + process.pid());
            new Thread(() -> relayOutput(name, process), "oblivium-child").start();
        } catch (IOException e) {
            throw Failure.of("cannot start " + name, e);
        }
    }

    private void relayOutput(String name, Process process) {
        try (BufferedReader lines = process.inputReader(UTF_8)) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                if (line.startsWith("Try: ")) {
                    news.add(new News(name, -1));
                } else {
                    System.out.println("[" + name + "] " + line);
                }
            }
        } catch (IOException e) {
            System.out.println("[" + name + "] cannot be heard: " + Failure.reason(e));
        }
        news.add(new News(name, process.onExit().join().exitValue()));
    }

    /** Stops the nodes one by one, and the store last. */
    @Override
    public synchronized void close() {
        closed = true;
        for (Process process = running.poll(); process != null; process = running.poll()) {
            try {
                process.getOutputStream().close();
                if (!process.waitFor(15, TimeUnit.SECONDS)) {
                    process.destroyForcibly();
                }
            } catch (IOException | InterruptedException e) {
                process.destroyForcibly();
            }
        }
    }
}
