package org.oblivium.proxy.advise;

import java.util.Locale;

/** Whom the user fears. */
public enum Threat {
    /** Sees all traffic, and cannot send queries. */
    WATCHER,
    /** Sees all traffic, and can send queries through the application. */
    INSIDER,
    /** Sees copies of a volume from time to time. */
    SNAPSHOTS,
    /** Sees all traffic, and may learn which key is used, but not whether it is read or written. */
    READ_OR_WRITE;

    public String word() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** The threat of this {@link #word}. */
    public static Threat of(String word) {
        return valueOf(word.toUpperCase(Locale.ROOT).replace('-', '_'));
    }
}
