package org.oblivium.proxy.advise;

import static java.util.Objects.requireNonNull;

import java.security.SecureRandom;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.oblivium.crypto.MasterKey;
import org.oblivium.journal.State;
import org.oblivium.spi.Blueprint;
import org.oblivium.spi.Gauge;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.Prf;
import org.oblivium.spi.SchemeContext;
import org.oblivium.spi.SchemeProvider;
import org.oblivium.spi.Sealing;
import org.oblivium.spi.Settings;
import org.oblivium.spi.Tables;

/** A scheme with a geometry and settings that it accepts. */
public record Choice(SchemeProvider scheme, Geometry geometry, Map<String, String> settings, Blueprint blueprint) {
    /**
     * Configures an installed scheme.
     *
     * @throws SettingException if it is not installed, or refuses
     */
    public static Choice of(String name, Geometry geometry, Map<String, String> settings) {
        Map<String, SchemeProvider> installed = SchemeProvider.installed();
        String known = new Settings(Map.of("--scheme", name)).choice("--scheme", "", List.copyOf(installed.keySet()));
        return of(requireNonNull(installed.get(known)), geometry, settings);
    }

    static Choice of(SchemeProvider scheme, Geometry geometry, Map<String, String> settings) {
        return new Choice(scheme, geometry, settings, scheme.configure(geometry, new Settings(settings)));
    }

    /** Opens the scheme over empty tables, and returns the figures that it publishes from the start. */
    Map<String, Double> figures() {
        Map<String, Double> figures = new HashMap<>();
        requireNonNull(blueprint
                .factory()
                .apply(new Unconnected(new State().back(), MasterKey.generate(new SecureRandom()), figures)));
        return figures;
    }

    private record Unconnected(Tables tables, MasterKey key, Map<String, Double> figures) implements SchemeContext {
        @Override
        public Prf prf(String purpose) {
            return key.prf(purpose);
        }

        @Override
        public Sealing sealing(String purpose) {
            return key.schemeSealer(purpose, new SecureRandom());
        }

        @Override
        public Gauge gauge(String name, String description) {
            return value -> figures.put(name, value);
        }

        @Override
        public double[] expectedFrequencies() {
            return new double[0];
        }
    }
}
