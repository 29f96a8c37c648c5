package org.oblivium.proxy.report;

import java.util.Arrays;
import java.util.Locale;

/** Fills templates of HTML and SVG. */
public final class Markup {
    private final StringBuilder text = new StringBuilder();

    /** Adds a template in the syntax of {@link String#format}. Strings are escaped; other markup goes in as it is. */
    @SuppressWarnings("AnnotateFormatMethod") // The annotation's library is not on the class path.
    public Markup add(String template, Object... values) {
        Object[] safe = Arrays.stream(values)
                .map(value -> value instanceof String words ? escape(words) : value)
                .toArray();
        text.append(String.format(Locale.ROOT, template, safe));
        return this;
    }

    /** Adds text that is part of the program. */
    public Markup verbatim(String markup) {
        text.append(markup);
        return this;
    }

    private static String escape(String words) {
        return words.replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace("\"", "&quot;")
                .replace("'", "&#39;");
    }

    @Override
    public String toString() {
        return text.toString();
    }
}
