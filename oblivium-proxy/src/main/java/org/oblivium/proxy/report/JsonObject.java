package org.oblivium.proxy.report;

import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A JSON object whose members keep their order. A value is a string, a number, a boolean, a list or an object. */
public final class JsonObject {
    private final Map<String, Object> values = new LinkedHashMap<>();

    /** These members, in the order of their names. */
    public static JsonObject sorted(Map<String, String> members) {
        JsonObject object = new JsonObject();
        object.values.putAll(new TreeMap<>(members));
        return object;
    }

    public JsonObject with(String name, Object value) {
        values.put(name, value);
        return this;
    }

    /** As indented text that ends in a line break. */
    @Override
    public String toString() {
        return write(this, "\n") + "\n";
    }

    private static String write(Object value, String margin) {
        String inner = margin + "  ";
        if (value instanceof JsonObject object) {
            return enclose(
                    "{",
                    object.values.entrySet().stream()
                            .map(member -> quote(member.getKey()) + ": " + write(member.getValue(), inner)),
                    margin,
                    "}");
        } else if (value instanceof List<?> items) {
            return enclose("[", items.stream().map(item -> write(item, inner)), margin, "]");
        } else if (value instanceof Double number) {
            return String.format(Locale.ROOT, "%.4f", number);
        }
        return value instanceof String text ? quote(text) : value.toString();
    }

    private static String enclose(String open, Stream<String> items, String margin, String close) {
        String body = items.map(item -> margin + "  " + item).collect(Collectors.joining(","));
        return open + (body.isEmpty() ? "" : body + margin) + close;
    }

    private static String quote(String text) {
        return text.chars()
                .mapToObj(c -> c < ' ' || c > '~' || c == '"' || c == '\\'
                        ? "\\u" + HexFormat.of().toHexDigits((char) c)
                        : Character.toString(c))
                .collect(Collectors.joining("", "\"", "\""));
    }
}
