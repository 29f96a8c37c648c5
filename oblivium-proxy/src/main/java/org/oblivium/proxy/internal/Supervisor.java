package org.oblivium.proxy.internal;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Starts and stops the child processes of {@code local}, {@code bench} and the live audit. Each child must stop when its
 * standard input closes, so that none is left behind even if this process is killed. Any thread may use it.
 */
public final class Supervisor implements AutoCloseable {
    private final Deque<Child> children = new ArrayDeque<>();
    private boolean closed;

    /**
     * Prepares a JVM with this one's options and class path, and without its {@code OBLIVIUM_*} variables.
     *
     * @param mainClass a class whose {@code main} holds the {@link Lifeline}
     */
    public static ProcessBuilder jvm(List<String> moreOptions, String mainClass, List<String> arguments) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(moreOptions);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), mainClass));
        command.addAll(arguments);
        ProcessBuilder recipe = new ProcessBuilder(command);
        recipe.environment().keySet().removeIf(variable -> variable.startsWith("OBLIVIUM_"));
        return recipe;
    }

    /**
     * Starts a process, unless this supervisor has been closed.
     *
     * @param output gets each line that the child prints for people, on a thread of the child's own
     */
    public synchronized Optional<Child> start(String name, ProcessBuilder recipe, Consumer<String> output)
            throws IOException {
        if (closed) {
            return Optional.empty();
        }
        children.removeIf(child -> !child.handle().isAlive());
        Child child = new Child(name, recipe.redirectErrorStream(true).start(), output);
        children.push(child);
        return Optional.of(child);
    }

    /** Stops the children one by one, the newest first, so that a proxy stops before its store. */
    @Override
    public synchronized void close() {
        closed = true;
        while (!children.isEmpty()) {
            children.pop().close();
        }
    }
}
