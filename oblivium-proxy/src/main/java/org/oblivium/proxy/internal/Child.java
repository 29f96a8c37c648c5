package org.oblivium.proxy.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.oblivium.io.Failure;

/** A server's process, which a {@link Supervisor} has started. It stops when its standard input closes. */
public final class Child implements AutoCloseable {

    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(15);
    private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(60);

    private static final Duration POLL_PAUSE = Duration.ofMillis(10);

    private final String name;
    private final Process process;
    private final CompletableFuture<Boolean> ready = new CompletableFuture<>();
    private final CompletableFuture<Integer> exitCode = new CompletableFuture<>();
    private volatile CompletableFuture<Long> answer = new CompletableFuture<>();
    private volatile String lastMessage = "it printed nothing";

    Child(String name, Process process, Consumer<String> output) {
        this.name = name;
        this.process = process;
        Thread listener = new Thread(() -> listen(output), "oblivium-child");
        listener.setDaemon(true);
        listener.start();
    }

    private void listen(Consumer<String> output) {
        try (BufferedReader lines = process.inputReader(UTF_8)) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                if (line.startsWith(Lifeline.ANSWER)) {
                    answer.complete(Long.parseLong(line.substring(Lifeline.ANSWER.length())));
                } else if (line.equals(Lifeline.READY)) {
                    markReady();
                } else {
                    remember(line);
                    output.accept(line);
                }
            }
        } catch (IOException e) {
            lastMessage = Failure.reason(e);
            output.accept("cannot be heard: " + lastMessage);
        }
        ready.complete(false);
        answer.complete(-1L);
        exitCode.complete(process.onExit().join().exitValue());
    }

    /** Keeps the last line that could explain a failure, which a line of a stack trace does not. */
    private void remember(String line) {
        if (!line.isBlank() && !line.startsWith("\t")) {
            lastMessage = line.replaceFirst("^oblivium: ", "");
        }
    }

    private void markReady() {
        lastMessage = "it gave no reason";
        ready.complete(true);
    }

    /** Completes with true once the child reports that it serves, or with false if it ends first. */
    public CompletableFuture<Boolean> ready() {
        return ready.copy();
    }

    /** Completes once the child has ended and all its output has been passed on. */
    public CompletableFuture<Integer> exitCode() {
        return exitCode.copy();
    }

    /** Waits for a server that has no {@link Lifeline}, by trying {@code serves} until it holds or the process ends. */
    void awaitReady(BooleanSupplier serves) {
        while (!ready.isDone()) {
            if (serves.getAsBoolean()) {
                markReady();
            } else {
                LockSupport.parkNanos(POLL_PAUSE.toNanos());
            }
        }
        awaitReady();
    }

    /** Waits without limit, since formatting a store may take any time. */
    void awaitReady() {
        if (!ready.join()) {
            throw new Failure(name + " did not start: " + lastMessage);
        }
    }

    /** Waits until the child serves, and throws if it ends first or takes longer than {@code timeout}. */
    public void awaitReady(Duration timeout) {
        if (ready.copy()
                .completeOnTimeout(false, timeout.toMillis(), TimeUnit.MILLISECONDS)
                .join()) {
            return;
        }
        throw new Failure(name + " did not start" + (ready.isDone() ? "" : " in " + timeout.toSeconds() + " s") + ": "
                + lastMessage);
    }

    /** Ends the process as a crash would, and returns once it has gone. */
    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    /**
     * Throws if the process has ended, or ends within a moment. Its last message explains a failure better than a lost
     * connection does.
     */
    public void checkAlive() {
        if (endsWithin(Duration.ofMillis(200))) {
            throw new Failure(name + " has ended with code " + process.exitValue() + ": " + lastMessage);
        }
    }

    /** Puts a question about its heap to a child JVM. */
    public long ask(char question) throws IOException {
        answer = new CompletableFuture<>();
        process.getOutputStream().write(question);
        process.getOutputStream().flush();
        long bytes = answer.completeOnTimeout(-1L, ANSWER_TIMEOUT.toSeconds(), TimeUnit.SECONDS)
                .join();
        if (bytes < 0) {
            throw new Failure(name + " does not tell the size of its heap");
        }
        return bytes;
    }

    public ProcessHandle handle() {
        return process.toHandle();
    }

    private boolean endsWithin(Duration time) {
        try {
            return process.waitFor(time.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /** Returns once the process has ended. */
    @Override
    public void close() {
        try {
            process.getOutputStream().close();
        } catch (IOException alreadyGone) {
            process.destroyForcibly();
        }
        if (!endsWithin(STOP_TIMEOUT)) {
            kill();
        }
    }
}
