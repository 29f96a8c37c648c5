package org.oblivium.ycsb;

import io.lettuce.core.RedisURI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/**
 * The binding's properties, checked.
 *
 * @param indexed whether inserts keep the index that scans need
 */
record BindingSettings(RedisURI uri, Layout layout, boolean indexed) {
    private static final List<String> NAMES = List.of("redis.uri", "redis.layout", "redis.index");
    private static final int MOST_FIELDS = 10_000;
    private static final int MOST_RECORD_BYTES = 64 << 20;

    /** Throws an {@link IllegalArgumentException} whose message names the property and what is allowed. */
    static BindingSettings of(Properties properties) {
        for (String name : properties.stringPropertyNames()) {
            if (name.startsWith("redis.") && !NAMES.contains(name)) {
                throw new IllegalArgumentException("unknown property " + name + "; use " + String.join(", ", NAMES));
            }
        }
        boolean scans = !properties.getProperty("scanproportion", "0").matches("[0.]+");
        return new BindingSettings(
                uri(properties.getProperty("redis.uri", "redis://127.0.0.1:6380")),
                choice(properties, "redis.layout", "hash", "value") ? new HashLayout() : valueLayout(properties),
                scans
                        ? choice(properties, "redis.index", "true", "false")
                        : !choice(properties, "redis.index", "false", "true"));
    }

    private static RedisURI uri(String text) {
        try {
            return RedisURI.create(text);
        } catch (IllegalArgumentException | IllegalStateException malformed) {
            // The cause would quote the address, and so a password.
            throw new IllegalArgumentException("redis.uri must have the form redis://[[user]:password@]host[:port]");
        }
    }

    private static Layout valueLayout(Properties properties) {
        if (!properties.getProperty("fieldlengthdistribution", "constant").equals("constant")) {
            throw new IllegalArgumentException("fieldlengthdistribution must be constant for redis.layout=value");
        }
        int count = number(properties, "fieldcount", 10, MOST_FIELDS);
        int fieldBytes = number(properties, "fieldlength", 100, MOST_RECORD_BYTES / count);
        Map<String, Integer> offsets = new HashMap<>();
        for (int i = 0; i < count; i++) {
            offsets.put(properties.getProperty("fieldnameprefix", "field") + i, i * fieldBytes);
        }
        return new ValueLayout(offsets, fieldBytes);
    }

    /** Whether a property that has two values has the usual one. */
    private static boolean choice(Properties properties, String name, String usual, String other) {
        String value = properties.getProperty(name, usual);
        if (!value.equals(usual) && !value.equals(other)) {
            throw new IllegalArgumentException(name + " must be " + usual + " or " + other + ", not '" + value + "'");
        }
        return value.equals(usual);
    }

    static int number(Properties properties, String name, int usual, int most) {
        String text = properties.getProperty(name, Integer.toString(usual));
        long value = text.matches("\\d{1,10}") ? Long.parseLong(text) : 0;
        if (value < 1 || value > most) {
            throw new IllegalArgumentException(name + " must be from 1 to " + most + ", not '" + text + "'");
        }
        return (int) value;
    }
}
