package org.oblivium.spi;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The settings that a scheme proposes to {@code oblivium advise}.
 *
 * @param settings those that should differ from the defaults, or should be stated; they are kept in the order of their names
 * @param explanation lines that tell the user what the settings give, and what else could be chosen
 */
public record Tuning(Map<String, String> settings, List<String> explanation) {
    /** Keeps every default, and has nothing to explain. */
    public static final Tuning DEFAULTS = new Tuning(Map.of(), List.of());

    public Tuning {
        settings = Collections.unmodifiableMap(new TreeMap<>(settings));
        explanation = List.copyOf(explanation);
    }
}
