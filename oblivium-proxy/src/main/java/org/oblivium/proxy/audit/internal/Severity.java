package org.oblivium.proxy.audit.internal;

import java.util.Locale;
import org.oblivium.proxy.audit.attack.Score;

/** How much an answer of the verdict matters, from least to most. */
enum Severity {
    UNTESTED("Not tested"),
    NONE("None found"),
    /** The load, which every scheme shows unless it runs at a constant rate. */
    BY_DESIGN("By design"),
    LOW("Low"),
    MEDIUM("Medium"),
    HIGH("High");

    private static final double MEDIUM_FROM = 0.65;
    private static final double HIGH_FROM = 0.85;

    final String title;

    Severity(String title) {
        this.title = title;
    }

    static Severity of(Score score) {
        if (!score.beatsGuessing()) {
            return NONE;
        }
        return score.success() >= HIGH_FROM ? HIGH : score.success() >= MEDIUM_FROM ? MEDIUM : LOW;
    }

    boolean isLeak() {
        return compareTo(LOW) >= 0;
    }

    String word() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
