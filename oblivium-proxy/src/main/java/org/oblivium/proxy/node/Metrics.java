package org.oblivium.proxy.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.micrometer.core.instrument.Clock;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.jmx.JmxConfig;
import io.micrometer.jmx.JmxMeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Failure;
import org.oblivium.proxy.command.Instance;
import org.oblivium.spi.Geometry;

/** Publishes the meters over JMX, and to Prometheus if a port is set. */
final class Metrics implements AutoCloseable {
    private final CompositeMeterRegistry registry = new CompositeMeterRegistry();
    private @Nullable HttpServer server;

    Metrics() {
        JmxConfig domain = new JmxConfig() {
            @Override
            public @Nullable String get(String key) {
                return null;
            }

            @Override
            public String domain() {
                return "oblivium";
            }
        };
        registry.add(new JmxMeterRegistry(domain, Clock.SYSTEM));
    }

    MeterRegistry registry() {
        return registry;
    }

    void watch(Instance instance, Geometry geometry) {
        gauge("oblivium.clients", "Connected clients", () -> instance.clients().count());
        gauge("oblivium.blocks.capacity", "Blocks in all", geometry::capacity);
        gauge(
                "oblivium.blocks.used",
                "Blocks that hold data",
                () -> instance.census().usedBlocks());
        gauge(
                "oblivium.keys",
                "Keys in all databases",
                () -> instance.census().keys().stream().mapToLong(keys -> keys).sum());
        gauge(
                "oblivium.directory.bytes",
                "Memory for key names and their records",
                () -> instance.census().directoryBytes());
    }

    void listen(InetSocketAddress address) {
        PrometheusMeterRegistry prometheus = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        new JvmMemoryMetrics().bindTo(prometheus);
        registry.add(prometheus);
        try {
            server = HttpServer.create(address, 0);
        } catch (IOException e) {
            throw Failure.of("cannot listen on metrics-port " + address.getPort(), e);
        }
        server.createContext(
                "/metrics", exchange -> answer(exchange, prometheus.scrape().getBytes(UTF_8)));
        server.start();
    }

    private static void answer(HttpExchange exchange, byte[] body) throws IOException {
        try (exchange) {
            exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    private void gauge(String name, String description, Supplier<Number> value) {
        Gauge.builder(name, value).description(description).register(registry);
    }

    @Override
    public void close() {
        if (server != null) {
            server.stop(0);
        }
        registry.close();
    }
}
