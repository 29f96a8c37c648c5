package org.oblivium.differential;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.IntStream;
import org.oblivium.harness.Client;
import org.oblivium.harness.Client.Tagged;

/** How far two replies must agree. Errors always must, byte for byte. */
enum Comparison {
    EXACT,
    /** The same items in any order. */
    SORTED,
    /** The same pairs of neighbours in any order. */
    PAIRS,
    /** The same types and counts, for replies that are random or describe the server. */
    SHAPE,
    /** The same type. */
    TYPE,
    /** Integers that count time: within a minute, whether they are seconds or milliseconds. */
    NEAR;

    boolean agree(Object expected, Object actual, String command) {
        if (this == NEAR && expected instanceof Long one && actual instanceof Long other && one > 0 && other > 0) {
            return Math.abs(one - other) <= (command.toLowerCase(Locale.ROOT).startsWith("p") ? 60_000 : 60);
        }
        return Objects.equals(normal(expected), normal(actual));
    }

    private Object normal(Object reply) {
        if (reply == null || Client.isError(reply) || this == EXACT || this == NEAR) {
            return reply;
        }
        if (reply instanceof Tagged tagged) {
            return new Tagged(tagged.type(), normal(tagged.value()));
        }
        if (!(reply instanceof List<?> items) || this == TYPE) {
            return this == SHAPE || this == TYPE ? reply instanceof List ? List.class : reply.getClass() : reply;
        }
        if (this == SHAPE) {
            return items.stream().map(this::normal).toList();
        }
        int step = this == PAIRS && items.stream().noneMatch(List.class::isInstance) ? 2 : 1;
        return IntStream.iterate(0, i -> i < items.size(), i -> i + step)
                .mapToObj(i -> items.subList(i, Math.min(items.size(), i + step)).stream()
                        .map(item -> item instanceof List && step == 1 && this == PAIRS ? item : normal(item))
                        .toList())
                .sorted(Comparator.comparing(Object::toString))
                .toList();
    }
}
