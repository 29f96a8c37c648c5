package org.oblivium.proxy.bench;

import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.client.Remote;
import org.oblivium.proxy.internal.Child;
import org.oblivium.proxy.internal.Workspace;

/** The servers of one measurement, and what can be read off them. What a deployment lacks reads as 0. */
final class Deployment implements AutoCloseable {
    private static final Subject PLAIN = new Subject(Result.PLAIN, Map.of(), Subject.StoreKind.REDIS, false);
    private static final String STATE = "state";
    private static final String VOLUME = "volume";

    private final Workspace workspace;
    private final @Nullable StoreSide store;
    private final @Nullable Child proxy;
    private final int port;

    /** A proxy and its store, or plain Redis if {@code subject} is null. */
    Deployment(Workspace workspace, Plan plan, @Nullable Subject subject) throws IOException {
        this.workspace = workspace;
        if (subject == null) {
            store = new StoreSide(workspace, PLAIN, false);
            proxy = null;
            port = store.entryPort();
            return;
        }
        store = subject.store() == Subject.StoreKind.VOLUME
                ? null
                : new StoreSide(workspace, subject, !plan.roundTrip().isZero());
        port = Workspace.freePort();
        List<String> arguments = new ArrayList<>(List.of(
                "serve",
                "--port=" + port,
                "--dir=" + workspace.file(STATE),
                "--key-file=" + workspace.keyFile(),
                "--backend=" + (store == null ? "file:" + workspace.file(VOLUME) : StoreSide.uri(store.entryPort()))));
        subject.settings().forEach((name, value) -> arguments.add("--" + name + "=" + value));
        proxy = workspace.oblivium("the proxy", plan.proxyOptions(), arguments);
    }

    /** The port for clients. */
    int port() {
        return port;
    }

    /** Returns the servers behind the proxy, or null for a volume. */
    @Nullable
    StoreSide store() {
        return store;
    }

    Result.@Nullable Traffic traffic() {
        if (store == null) {
            return null;
        }
        long[] totals =
                store.info("stats", "total_net_input_bytes", "total_net_output_bytes", "total_commands_processed");
        return new Result.Traffic(totals[0], totals[1], totals[2]);
    }

    long rounds() {
        if (proxy == null) {
            return 0;
        }
        try (Remote remote = StoreSide.remote("the proxy", port)) {
            return Long.parseLong(remote.info("oblivium").getOrDefault("rounds", "0"));
        }
    }

    /**
     * Returns the processor time used so far. The clients' figure is that of this whole JVM, and so includes a relay's.
     */
    Result.Cpu cpu() {
        return new Result.Cpu(
                nanos(Stream.of(ProcessHandle.current())),
                nanos(Stream.ofNullable(proxy).map(Child::handle)),
                nanos(storeProcesses().map(Child::handle)));
    }

    /** Answers one of the {@link Tether}'s questions. */
    long heapBytes(char question) throws IOException {
        return proxy == null ? 0 : proxy.ask(question);
    }

    long journalBytes() {
        return size(workspace.file(STATE).toFile());
    }

    long storeBytes() {
        return store == null ? size(workspace.file(VOLUME).toFile()) : store.info("memory", "used_memory")[0];
    }

    void checkAlive() {
        Stream.concat(Stream.ofNullable(proxy), storeProcesses()).forEach(Child::checkAlive);
    }

    void stopProxy() {
        if (proxy != null) {
            proxy.close();
        }
    }

    private Stream<Child> storeProcesses() {
        return store == null ? Stream.empty() : store.processes().stream();
    }

    private static long nanos(Stream<ProcessHandle> processes) {
        return processes
                .flatMap(process -> process.info().totalCpuDuration().stream())
                .mapToLong(Duration::toNanos)
                .sum();
    }

    /**
     * Returns the size of a file or folder. Unlike {@code Files.walk}, it does not fail on a file that a snapshot has
     * just deleted.
     */
    private static long size(File file) {
        File[] inside = file.listFiles();
        return inside == null
                ? file.length()
                : Stream.of(inside).mapToLong(Deployment::size).sum();
    }

    @Override
    public void close() throws IOException {
        stopProxy();
        if (store != null) {
            store.close();
        }
    }
}
