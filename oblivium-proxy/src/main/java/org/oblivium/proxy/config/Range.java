package org.oblivium.proxy.config;

import java.util.OptionalLong;
import org.oblivium.spi.Settings;

/**
 * The values that a numeric {@link Option} may have.
 *
 * @param zero what the value 0 stands for, if it asks the proxy to choose; it is then allowed even below {@code min}
 * @param checkedAtUse whether the code that uses the setting reads it, so that {@link Config} leaves it as text
 */
record Range(long min, long max, OptionalLong zero, boolean checkedAtUse) {
    static final long MIB = 1 << 20;
    static final long TIB = 1L << 40;
    static final long HEAP = Runtime.getRuntime().maxMemory();

    static Range of(long min, long max) {
        return new Range(min, max, OptionalLong.empty(), false);
    }

    /** A range for a setting that the state folder fixes, that {@code CONFIG SET} changes, or that only a Redis store needs. */
    static Range atUse(long min, long max) {
        return new Range(min, max, OptionalLong.empty(), true);
    }

    Range zeroMeans(long value) {
        return new Range(min, max, OptionalLong.of(value), checkedAtUse);
    }

    /** Reads the setting {@code name}, and refuses a value outside this range. */
    long read(Settings settings, String name, long defaultValue) {
        if (zero.isPresent() && settings.number(name, defaultValue, 0, max) == 0) {
            return zero.getAsLong();
        }
        return settings.number(name, defaultValue, min, max);
    }
}
