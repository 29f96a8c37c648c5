package org.oblivium.proxy.node;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.MeterRegistry;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.DoubleConsumer;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.Sealer;
import org.oblivium.proxy.command.Host;
import org.oblivium.proxy.command.Instance;
import org.oblivium.proxy.command.Scheduler;
import org.oblivium.proxy.command.Users;
import org.oblivium.proxy.config.Config;
import org.oblivium.proxy.config.Layout;
import org.oblivium.proxy.config.Option;
import org.oblivium.proxy.family.Families;
import org.oblivium.proxy.family.Tunables;
import org.oblivium.proxy.resp.Listener;
import org.oblivium.proxy.resp.RespLimits;
import org.oblivium.round.RoundMeters;

/** A proxy that serves one store. */
public final class Node implements AutoCloseable {
    private static final long TICK_MILLIS = 100;
    private static final Duration DRAIN_LIMIT = Duration.ofSeconds(5);
    private static final Duration STOP_LIMIT = Duration.ofSeconds(3);

    private final Config config;
    private final Deque<Runnable> cleanUps = new ArrayDeque<>();
    private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();
    private volatile @Nullable Layout layout;
    private volatile int port;

    /** Starts nothing yet. */
    public Node(Config config) {
        this.config = config;
    }

    /**
     * Returns once commands can be served. Clients get {@code -LOADING} until then. Call {@link #close} even if this
     * throws.
     *
     * @throws SettingException if a setting cannot work, or disagrees with the state folder
     * @throws Failure if the folder, the key, the port or the store cannot be used
     */
    public void start(DoubleConsumer formatProgress) {
        join(launch(formatProgress));
    }

    private synchronized CompletableFuture<?> launch(DoubleConsumer formatProgress) {
        CompletableFuture<?> warm = CompletableFuture.runAsync(Sealer::warmUp);
        if (!Files.exists(config.stateFolder())) {
            // A bad setting should leave no folder behind.
            config.layout(Map.of());
        }
        StateFolder folder = StateFolder.open(config.stateFolder(), config.key());
        cleanUps.push(folder::close);
        Layout resolved = config.layout(folder.remembered());
        layout = resolved;

        Metrics metrics = new Metrics();
        cleanUps.push(metrics::close);
        RoundMeters meters = new RoundMeters(metrics.registry());
        Instance instance = newInstance(new NodeHost(resolved, meters), metrics.registry());
        metrics.watch(instance, resolved.geometry());
        Scheduler scheduler = new Scheduler(instance, config.number(Option.MAX_PIPELINE_SIZE));
        Watchdog watchdog = new Watchdog(Duration.ofSeconds(config.number(Option.STORE_TIMEOUT)));
        Listener listener = new Listener();
        cleanUps.push(listener::close);
        Engine engine = new Engine(
                config,
                resolved,
                folder,
                new Engine.Wiring(scheduler, listener.commandThread(), watchdog, meters, formatProgress));
        RoundThread rounds = new RoundThread(engine);
        Thread thread = new Thread(() -> runRounds(rounds, engine), "oblivium-rounds");
        cleanUps.push(() -> stopRounds(rounds, thread, watchdog, engine));

        port = listener.open(config.listenAddress(), config.tls(), instance.clients(), scheduler, respLimits());
        if (config.number(Option.METRICS_PORT) != 0) {
            metrics.listen(config.metricsAddress());
        }
        Future<?> ticks = listener.commandThread()
                .scheduleWithFixedDelay(
                        () -> tick(scheduler, watchdog), TICK_MILLIS, TICK_MILLIS, TimeUnit.MILLISECONDS);
        cleanUps.push(() -> {
            drain(listener, scheduler, instance);
            ticks.cancel(false);
        });
        warm.join();
        thread.start();
        return CompletableFuture.anyOf(rounds.started(), stopped);
    }

    public int port() {
        return port;
    }

    public Layout layout() {
        return requireNonNull(layout);
    }

    /** Waits until the proxy is asked to stop, and throws what stopped it if that was a fault. */
    public void awaitStop() {
        join(stopped);
    }

    /** Answers the commands that have arrived, lets the store catch up, and stops. */
    @Override
    public synchronized void close() {
        stopped.complete(true);
        while (!cleanUps.isEmpty()) {
            cleanUps.pop().run();
        }
    }

    private Instance newInstance(Host host, MeterRegistry registry) {
        Instance instance = new Instance(Families.table(), host, InstantSource.system(), new SecureRandom(), registry);
        Arrays.stream(Option.values())
                .filter(option -> Tunables.NAMES.contains(option.word()))
                .forEach(option -> Tunables.check(instance, option.word(), config.text(option))
                        .run());
        config.addUsersTo(instance.users());
        return instance;
    }

    private RespLimits respLimits() {
        long commandBytes = config.number(Option.CLIENT_QUERY_BUFFER_LIMIT);
        return new RespLimits(
                config.integer(Option.PROTO_MAX_BULK_LEN),
                config.integer(Option.MAX_ARGUMENTS),
                commandBytes,
                config.integer(Option.MAX_CLIENT_OUTPUT_SIZE),
                Runtime.getRuntime().maxMemory() / 4);
    }

    private void runRounds(RoundThread rounds, Engine engine) {
        try (engine) {
            rounds.run();
        } catch (RuntimeException | Error e) {
            stopped.completeExceptionally(e);
        }
    }

    private void tick(Scheduler scheduler, Watchdog watchdog) {
        try {
            String outage = watchdog.outage();
            if (outage == null) {
                scheduler.resume();
            } else {
                scheduler.interrupt(outage);
            }
            scheduler.tick();
        } catch (RuntimeException | Error e) {
            stopped.completeExceptionally(e);
        }
    }

    private void drain(Listener listener, Scheduler scheduler, Instance instance) {
        listener.stopAccepting();
        listener.commandThread().execute(() -> instance.clients().all().forEach(scheduler::end));
        long deadline = System.nanoTime() + (stopped.isCompletedExceptionally() ? 0 : DRAIN_LIMIT.toNanos());
        while (System.nanoTime() - deadline < 0
                && !CompletableFuture.supplyAsync(scheduler::drained, listener.commandThread())
                        .join()) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
        }
    }

    /** A round thread that is stuck on a store is left behind. That is no worse than a crash, which loses nothing. */
    private static void stopRounds(RoundThread rounds, Thread thread, Watchdog watchdog, Engine engine) {
        rounds.stop();
        watchdog.stopping();
        if (thread.getState() == Thread.State.NEW) {
            engine.close();
        }
        try {
            thread.join(STOP_LIMIT.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static void join(CompletableFuture<?> future) {
        try {
            future.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    private final class NodeHost implements Host {
        private final Layout fixed;
        private final RoundMeters meters;

        NodeHost(Layout fixed, RoundMeters meters) {
            this.fixed = fixed;
            this.meters = meters;
        }

        @Override
        public int port() {
            return port;
        }

        @Override
        public boolean loopbackOnly() {
            return config.listenAddress().getAddress().isLoopbackAddress();
        }

        @Override
        public Map<String, String> settings() {
            Map<String, String> settings = config.visible(fixed);
            settings.put(Option.PORT.word(), Integer.toString(port));
            settings.put(
                    "maxmemory",
                    Long.toString((long) fixed.geometry().capacity()
                            * fixed.geometry().blockSize()));
            return settings;
        }

        @Override
        public Map<String, String> status() {
            Map<String, String> status = new LinkedHashMap<>();
            status.put(
                    "oblivium_version",
                    Objects.toString(Node.class.getPackage().getImplementationVersion(), "unknown"));
            status.put("scheme", fixed.scheme().name());
            status.put("block_size", Integer.toString(fixed.geometry().blockSize()));
            status.put("capacity_blocks", Integer.toString(fixed.geometry().capacity()));
            status.put("lost_blocks", Integer.toString(meters.lostBlocks()));
            status.put("rounds", Long.toString(meters.roundCount()));
            meters.schemeFigures()
                    .forEach((name, value) -> status.put(
                            name,
                            Double.isFinite(value)
                                    ? BigDecimal.valueOf(value)
                                            .stripTrailingZeros()
                                            .toPlainString()
                                    : "nan"));
            return status;
        }

        @Override
        public Optional<Users.Storage> userStorage() {
            return config.userStorage();
        }

        @Override
        public void shutDown() {
            stopped.complete(true);
        }
    }
}
