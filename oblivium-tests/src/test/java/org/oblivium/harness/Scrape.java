package org.oblivium.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;

/** Reads a proxy's meters as Prometheus would. */
public final class Scrape {
    private Scrape() {}

    /** The sum of a meter over all its tags. */
    public static double total(int metricsPort, String meter) {
        return page(metricsPort)
                .lines()
                .filter(line -> line.split("[{ ]")[0].equals(meter))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                .sum();
    }

    public static String page(int metricsPort) {
        try (InputStream page = URI.create("http://127.0.0.1:" + metricsPort + "/metrics")
                .toURL()
                .openStream()) {
            return new String(page.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
