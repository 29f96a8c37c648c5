package org.oblivium.proxy.audit.internal;

import java.util.Locale;

/** The part of the store's record that an attack may use. Keeping the parts apart shows what a leak comes from. */
enum Evidence {
    COUNTS("the number and size of the proxy's requests"),
    LABELS("the stored items that the proxy asked for"),
    TIMING("the times between the proxy's requests");

    /** Completes "going by" in a sentence for a reader who knows none of our terms. */
    final String phrase;

    Evidence(String phrase) {
        this.phrase = phrase;
    }

    String word() {
        return name().toLowerCase(Locale.ROOT);
    }
}
