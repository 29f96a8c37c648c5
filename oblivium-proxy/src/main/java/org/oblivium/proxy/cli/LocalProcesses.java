package org.oblivium.proxy.cli;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import org.oblivium.io.Failure;
import org.oblivium.proxy.internal.Child;
import org.oblivium.proxy.internal.Supervisor;
import org.oblivium.spi.SettingException;
import picocli.CommandLine.ExitCode;

/** The processes of {@code oblivium local}. It prints their output, and starts a node again after it has been killed. */
final class LocalProcesses implements AutoCloseable {

    private static final int KILLED = 137;
    private static final Duration RESTART_PAUSE = Duration.ofSeconds(3);
    private static final String REDIS = """
            command -v redis-server >/dev/null || { echo "redis-server is not installed; install it, or give a backend"; exit 1; }
            redis-server --bind 127.0.0.1 --port "$1" --save '' --appendonly yes --appendfsync always --logfile redis.log &
            read -r _; kill $!; wait""";

    /** A process has ended with {@code exitCode}, or has begun to serve if that is {@link #SERVING}. */
    private record Event(String name, int exitCode) {
        static final int SERVING = -1;
    }

    private final Supervisor supervisor = new Supervisor();
    private final Map<String, ProcessBuilder> recipes = new HashMap<>();
    private final BlockingQueue<Event> events = new LinkedBlockingQueue<>();

    void startRedis(LocalPlan.Store store) {
        start(
                "redis",
                new ProcessBuilder("sh", "-c", REDIS, "sh", Integer.toString(store.port()))
                        .directory(store.folder().toFile()));
    }

    /** The settings go by the environment, where other users cannot read a password. */
    void startNode(String name, Map<String, String> settings) {
        ProcessBuilder recipe = Supervisor.jvm(List.of(), ChildMain.class.getName(), List.of("serve"));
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
                Event next = events.take();
                if (next.exitCode == Event.SERVING) {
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

    private void start(String name, ProcessBuilder recipe) {
        Consumer<String> output = line -> System.out.println("[" + name + "] " + line);
        try {
            supervisor.start(name, recipe, output).ifPresent(child -> {
                output.accept("is process " + child.handle().pid());
                watch(name, child);
            });
        } catch (IOException e) {
            throw Failure.of("cannot start " + name, e);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Adding to an unbounded queue does not fail.
    private void watch(String name, Child child) {
        child.ready().thenAccept(serves -> {
            if (serves) {
                events.add(new Event(name, Event.SERVING));
            }
        });
        child.exitCode().thenAccept(code -> events.add(new Event(name, code)));
    }

    /** Stops the nodes one by one, and the store last. */
    @Override
    public void close() {
        supervisor.close();
    }
}
