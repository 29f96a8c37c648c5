package org.oblivium.proxy.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.oblivium.io.Failure;

/** A server's process. It stops when its standard input closes. */
public final class Child implements AutoCloseable {
    /** Starts the line in which a child answers a question. */
    public static final String ANSWER = "heap-bytes ";

    private static final Duration STOP_PATIENCE = Duration.ofSeconds(10);
    private static final Duration ANSWER_PATIENCE = Duration.ofSeconds(60);

    private final String name;
    private final Process process;
    private final CompletableFuture<Boolean> ready = new CompletableFuture<>();
    private volatile CompletableFuture<Long> answer = new CompletableFuture<>();
    private volatile String lastWords = "it printed nothing";

    /** {@code greeting} is part of the line that the server prints once it serves. */
    Child(String name, Process process, String greeting) {
        this.name = name;
        this.process = process;
        Thread listener = new Thread(() -> listen(greeting), "oblivium-child");
        listener.setDaemon(true);
        listener.start();
    }

    private void listen(String greeting) {
        try (BufferedReader lines = process.inputReader(UTF_8)) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                if (line.startsWith(ANSWER)) {
                    answer.complete(Long.parseLong(line.substring(ANSWER.length())));
                } else if (line.contains(greeting)) {
                    ready.complete(true);
                    lastWords = "it gave no reason";
                } else if (!line.isBlank() && !line.startsWith("\t")) {
                    lastWords = line.replaceFirst("^oblivium: ", "");
                }
            }
        } catch (IOException e) {
            lastWords = Failure.reason(e);
        }
        ready.complete(false);
        answer.complete(-1L);
    }

    /** Waits without limit, since formatting a store may take any time. */
    void awaitReady() {
        if (!ready.join()) {
            throw new Failure(name + " did not start: " + lastWords);
        }
    }

    /** The same, for a caller that would rather fail than wait for longer than {@code timeout}. */
    public void awaitReady(Duration timeout) {
        if (ready.copy()
                .completeOnTimeout(false, timeout.toMillis(), TimeUnit.MILLISECONDS)
                .join()) {
            return;
        }
        throw new Failure(name + " did not start" + (ready.isDone() ? "" : " in " + timeout.toSeconds() + " s") + ": "
                + lastWords);
    }

    /** Ends the process as a crash would, and returns once it has gone. */
    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    /** Throws if the process has ended, or does so in a moment. That explains a failure better than a lost connection. */
    public void checkAlive() {
        if (endsWithin(Duration.ofMillis(200))) {
            throw new Failure(name + " has ended with code " + process.exitValue() + ": " + lastWords);
        }
    }

    /** Puts a question about its heap to a child JVM. */
    public long ask(char question) throws IOException {
        answer = new CompletableFuture<>();
        process.getOutputStream().write(question);
        process.getOutputStream().flush();
        long bytes = answer.completeOnTimeout(-1L, ANSWER_PATIENCE.toSeconds(), TimeUnit.SECONDS)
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
        if (!endsWithin(STOP_PATIENCE)) {
            kill();
        }
    }
}
