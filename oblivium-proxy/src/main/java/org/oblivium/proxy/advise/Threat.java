package org.oblivium.proxy.advise;

import java.util.Locale;
import org.oblivium.spi.Recommendation.Adversary;

/** The values of {@code --threat}. Each stands for the {@link Adversary} of the same name. */
public enum Threat {
    WATCHER,
    INSIDER,
    SNAPSHOTS,
    READ_OR_WRITE;

    Adversary adversary() {
        return Adversary.valueOf(name());
    }

    public String word() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** The threat of this {@link #word}. */
    public static Threat of(String word) {
        return valueOf(word.toUpperCase(Locale.ROOT).replace('-', '_'));
    }
}
