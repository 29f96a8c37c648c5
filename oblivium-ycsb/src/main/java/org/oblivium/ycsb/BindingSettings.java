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
    private static final int MAX_FIELDS = 10_000;
    private static final int MAX_RECORD_BYTES = 64 << 20;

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
        int count = number(properties, "fieldcount", 10, MAX_FIELDS);
        int fieldBytes = number(properties, "fieldlength", 100, MAX_RECORD_BYTES / count);
        Map<String, Integer> offsets = new HashMap<>();
        for (int i = 0; i < count; i++) {
            offsets.put(properties.getProperty("fieldnameprefix", "field") + i, i * fieldBytes);
        }
        return new ValueLayout(offsets, fieldBytes);
    }

    /** Whether a property that has two values has the usual one. */
    private static boolean choice(Properties properties, String name, String standard, String other) {
        String value = properties.getProperty(name, standard);
        if (!value.equals(standard) && !value.equals(other)) {
            throw new IllegalArgumentException(
                    name + " must be " + standard + " or " + other + ", not '" + value + "'");
        }
        return value.equals(standard);
    }

    static int number(Properties properties, String name, int standard, int max) {
        String text = properties.getProperty(name, Integer.toString(standard));
        long value = text.matches("\\d{1,10}") ? Long.parseLong(text) : 0;
        if (value < 1 || value > max) {
            throw new IllegalArgumentException(name + " must be from 1 to " + max + ", not '" + text + "'");
        }
        return (int) value;
    }
}
