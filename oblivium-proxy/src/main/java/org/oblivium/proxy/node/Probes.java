package org.oblivium.proxy.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.oblivium.io.Failure;

/** The HTTP side of the metrics port: {@code /metrics}, {@code /health} and {@code /ready}. */
final class Probes implements AutoCloseable {
    private static final int THREADS = 4;
    private static final int MAX_WAITING = 64;

    private final Supplier<String> scrape;
    private final BooleanSupplier serving;
    private final HttpServer server;
    private final ExecutorService threads = new ThreadPoolExecutor(
            THREADS,
            THREADS,
            0,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(MAX_WAITING),
            new DefaultThreadFactory("oblivium-probes", true));

    Probes(InetSocketAddress address, Supplier<String> scrape, BooleanSupplier serving) {
        this.scrape = scrape;
        this.serving = serving;
        try {
            server = HttpServer.create(address, 0);
        } catch (IOException e) {
            throw Failure.of("cannot listen on metrics-port " + address.getPort(), e);
        }
        server.createContext("/", this::route);
        server.setExecutor(threads);
        server.start();
    }

    private void route(HttpExchange exchange) throws IOException {
        boolean ready = serving.getAsBoolean();
        switch (exchange.getRequestURI().getPath()) {
            case "/metrics" -> answer(exchange, 200, scrape.get());
            case "/health" -> answer(exchange, 200, "alive\n");
            // The reply leaves out the cause, because that names the store and this port has no password.
            case "/ready" ->
                answer(exchange, ready ? 200 : 503, ready ? "ready\n" : "not ready; 'oblivium status' tells why\n");
            default -> answer(exchange, 404, "try /metrics, /health or /ready\n");
        }
    }

    private static void answer(HttpExchange exchange, int status, String text) throws IOException {
        try (exchange) {
            byte[] body = exchange.getRequestMethod().equals("HEAD") ? new byte[0] : text.getBytes(UTF_8);
            exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
            exchange.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
            exchange.getResponseBody().write(body);
        }
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
