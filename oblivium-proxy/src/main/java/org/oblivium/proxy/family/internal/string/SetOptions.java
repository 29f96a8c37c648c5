package org.oblivium.proxy.family.internal.string;

import java.util.List;
import java.util.Locale;
import org.oblivium.proxy.command.Errors;
import org.oblivium.proxy.command.Invocation;
import org.oblivium.proxy.family.internal.common.Lifetime;
import org.oblivium.proxy.keyspace.Key;

/**
 * The options of {@code SET} and {@code GETEX}. An option may be repeated, but not joined by its rival.
 *
 * @param condition {@code nx}, {@code xx} or empty
 * @param expiry the option that says what becomes of the expiry, or empty
 * @param lifetimeIndex where that option's number is, or 0 if it takes none
 */
record SetOptions(String condition, boolean get, String expiry, int lifetimeIndex) {
    static SetOptions parse(Invocation call, int first, boolean ofSet) {
        String condition = "";
        String expiry = "";
        boolean get = false;
        int lifetimeIndex = 0;
        for (int i = first; i < call.count(); i++) {
            String option = call.option(i);
            if (ofSet && (option.equals("nx") || option.equals("xx"))) {
                condition = alone(condition, option);
            } else if (ofSet && option.equals("get")) {
                get = true;
            } else if (option.equals(ofSet ? "keepttl" : "persist")) {
                expiry = alone(expiry, option);
            } else if (List.of("ex", "px", "exat", "pxat").contains(option) && i + 1 < call.count()) {
                expiry = alone(expiry, option);
                lifetimeIndex = ++i;
            } else {
                throw Errors.syntax();
            }
        }
        return new SetOptions(condition, get, expiry, lifetimeIndex);
    }

    /** When the key is to expire, or {@link Key#NEVER} if no time was given. */
    long moment(Invocation call) {
        return lifetimeIndex == 0
                ? Key.NEVER
                : Lifetime.valueOf(expiry.toUpperCase(Locale.ROOT)).positiveMoment(call, lifetimeIndex);
    }

    private static String alone(String earlier, String option) {
        if (!earlier.isEmpty() && !earlier.equals(option)) {
            throw Errors.syntax();
        }
        return option;
    }
}
