package org.oblivium.spi;

import java.util.function.Function;

/**
 * A scheme with valid settings, ready to be opened.
 *
 * @param maxAccesses the most accesses that one round may be given
 * @param store the kind of store that the scheme needs
 * @param changesUpFront whether changes arrive with the accesses ({@link Access#change}) and not at {@link
 *     Scheme#finish}
 * @param factory opens the scheme over its tables, at every start
 */
public record Blueprint(
        int maxAccesses, StoreNeed store, boolean changesUpFront, Function<SchemeContext, Scheme> factory) {
    public Blueprint {
        if (maxAccesses < 1) {
            throw new IllegalArgumentException("a round must take at least one access");
        }
    }

    /** The usual kind of scheme, which gets its changes at {@link Scheme#finish}. */
    public Blueprint(int maxAccesses, StoreNeed store, Function<SchemeContext, Scheme> factory) {
        this(maxAccesses, store, false, factory);
    }
}
