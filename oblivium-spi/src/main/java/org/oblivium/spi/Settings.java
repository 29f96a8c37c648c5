package org.oblivium.spi;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads settings from text, and refuses a bad one with a {@link SettingException}.
 *
 * <p>Each value that a scheme reads, defaults included, is recorded in the state folder at the first start and given
 * back at every later one. So a default may change in a new release without harm to existing stores.
 */
public final class Settings {
    private static final Pattern SIZE = Pattern.compile("(-?\\d{1,18}) ?(b|[kmg](?:i?b)?)?");

    private final Map<String, String> given;
    private final Map<String, String> resolved = new LinkedHashMap<>();

    public Settings(Map<String, String> given) {
        this.given = Map.copyOf(given);
    }

    /** A whole number from {@code min} to {@code max}. */
    public int integer(String name, int fallback, int min, int max) {
        return (int) number(name, fallback, min, max);
    }

    /** A whole number, which may end in a unit as in redis.conf: {@code 1k} is 1000 and {@code 1kb} is 1024. */
    public long number(String name, long fallback, long min, long max) {
        String text = given.getOrDefault(name, Long.toString(fallback));
        Matcher size = SIZE.matcher(text.strip().toLowerCase(Locale.ROOT));
        BigInteger value = size.matches() ? new BigInteger(size.group(1)).multiply(unit(size.group(2))) : null;
        if (value == null || value.bitLength() >= Long.SIZE) {
            throw refusal(name, "a whole number from " + min + " to " + max, text);
        }
        resolved.put(name, Long.toString(SettingException.checkRange(name, value.longValue(), min, max)));
        return value.longValue();
    }

    /** A decimal number from {@code min} to {@code max}. */
    public double decimal(String name, double fallback, double min, double max) {
        String text = given.getOrDefault(name, Double.toString(fallback));
        double value;
        try {
            value = new BigDecimal(text.strip()).doubleValue();
        } catch (NumberFormatException e) {
            value = Double.NaN;
        }
        if (!(value >= min && value <= max)) {
            throw refusal(name, "a number from " + min + " to " + max, text);
        }
        resolved.put(name, Double.toString(value));
        return value;
    }

    /** One of the {@code allowed} words, in any letter case. */
    public String choice(String name, String fallback, List<String> allowed) {
        String text = given.getOrDefault(name, fallback);
        String value = text.strip().toLowerCase(Locale.ROOT);
        if (!allowed.contains(value)) {
            throw refusal(name, "one of " + String.join(", ", allowed), text);
        }
        resolved.put(name, value);
        return value;
    }

    /** A switch, written {@code yes} or {@code no}. */
    public boolean flag(String name, boolean fallback) {
        return choice(name, fallback ? "yes" : "no", List.of("yes", "no")).equals("yes");
    }

    /** Whether a setting was given. This does not count as reading it. */
    public boolean has(String name) {
        return given.containsKey(name);
    }

    /** Any text. */
    public String text(String name, String fallback) {
        String value = given.getOrDefault(name, fallback);
        resolved.put(name, value);
        return value;
    }

    /** Every setting read so far, in its plain form. */
    public Map<String, String> resolved() {
        return Collections.unmodifiableMap(new LinkedHashMap<>(resolved));
    }

    private static BigInteger unit(@Nullable String suffix) {
        if (suffix == null) {
            return BigInteger.ONE;
        }
        return BigInteger.valueOf(suffix.length() == 1 ? 1000 : 1024).pow("bkmg".indexOf(suffix.charAt(0)));
    }

    private static SettingException refusal(String name, String allowed, String text) {
        return new SettingException(name + " must be " + allowed + ", not '" + text + "'");
    }
}
