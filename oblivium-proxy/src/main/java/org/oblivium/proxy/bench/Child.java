package org.oblivium.proxy.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.oblivium.io.Failure;

/** A server's process. It stops when its standard input closes. */
final class Child implements AutoCloseable {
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
                if (line.startsWith(Tether.ANSWER)) {
                    answer.complete(Long.parseLong(line.substring(Tether.ANSWER.length())));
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

    /** Throws if the process has ended, or does so in a moment. That explains a failure better than a lost connection. */
    void checkAlive() {
        if (endsWithin(Duration.ofMillis(200))) {
            throw new Failure(name + " has ended with code " + process.exitValue() + ": " + lastWords);
        }
    }

    /** Puts a question to the {@link Tether}. */
    long ask(char question) throws IOException {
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

    ProcessHandle handle() {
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
            process.destroyForcibly().onExit().join();
        }
    }
}
