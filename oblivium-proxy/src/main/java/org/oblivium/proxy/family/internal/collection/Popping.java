package org.oblivium.proxy.family.internal.collection;

import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Errors;
import org.oblivium.proxy.command.Invocation;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.keyspace.Key;
import org.oblivium.proxy.keyspace.ValueType;

/**
 * What the pops of lists and sorted sets share: they try keys in turn, and may wait for one of them.
 *
 * @param head whether to take from the left, or the lowest scores
 */
public record Popping(List<byte[]> names, boolean head, long count) {
    /** The arguments of {@code LMPOP} and {@code ZMPOP}, from the count of keys at {@code index} on. */
    public static Popping parse(Invocation call, int index, String head, String tail) {
        long keys = call.integer(index, 1, Long.MAX_VALUE, "numkeys should be greater than 0");
        if (keys >= call.count() - index - 1L) {
            throw Errors.syntax();
        }
        int where = index + (int) keys + 1;
        boolean fromHead = call.either(where, head, tail);
        long count = 1;
        if (where + 1 < call.count()) {
            if (!call.option(where + 1).equals("count") || where + 2 == call.count()) {
                throw Errors.syntax();
            }
            count = call.integer(where + 2, 1, Long.MAX_VALUE, "count should be greater than 0");
        }
        if (where + 3 < call.count()) {
            throw Errors.syntax();
        }
        return new Popping(call.from(index + 1).subList(0, (int) keys), fromHead, count);
    }

    /** The keys of a command such as {@code BLPOP}, whose last word is its timeout. */
    public static Popping one(Invocation call, boolean head) {
        return new Popping(call.from(1).subList(0, call.count() - 2), head, 1);
    }

    /** A timeout in seconds, as milliseconds; 0 is for ever. */
    public static long timeout(Invocation call, int index) {
        double millis = call.decimal(index, "timeout is not a float or out of range") * 1000;
        if (millis <= -1 || millis >= Long.MAX_VALUE) {
            throw Errors.err("timeout is negative");
        }
        if (millis >= Long.MAX_VALUE - call.transaction().now()) {
            throw Errors.err("timeout is out of range");
        }
        return (long) Math.ceil(millis);
    }

    /** Pops from the first key that exists, or returns null. All the keys are paid for, whichever it is. */
    @Nullable
    public Reply tryEach(Invocation call, Function<Key, Reply> pop) {
        return call.candidates(names).stream().map(call::key).toList().stream()
                .filter(Key::exists)
                .findFirst()
                .map(pop)
                .orElse(null);
    }

    /** As {@link #tryEach}, but blocks if no key exists. Inside a transaction or a script it times out at once. */
    public Reply orWait(Invocation call, ValueType type, long timeoutMillis, Function<Key, Reply> pop) {
        Reply popped = tryEach(call, pop);
        if (popped != null) {
            return popped;
        }
        return call.alone()
                ? new Reply.Blocked(names, found -> found == type, timeoutMillis, Reply.NULL_ARRAY)
                : Reply.NULL_ARRAY;
    }
}
