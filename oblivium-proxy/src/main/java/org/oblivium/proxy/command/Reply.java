package org.oblivium.proxy.command;

import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.keyspace.Refusal;
import org.oblivium.proxy.keyspace.ValueType;
import org.oblivium.proxy.text.Doubles;
import org.oblivium.proxy.text.Text;

/** A reply, in RESP3's types. The encoder gives a RESP2 client the nearest form that it knows. */
public sealed interface Reply {
    Reply OK = new Status("OK");
    Reply NULL = new Null(false);
    Reply NULL_ARRAY = new Null(true);
    Reply EMPTY_ARRAY = array(List.of());

    record Status(String text) implements Reply {}

    /** {@code text} starts with the error's code. Like a status, it has one character for each byte. */
    record Failed(String text) implements Reply {}

    record Int(long value) implements Reply {}

    record Bulk(byte[] bytes) implements Reply {}

    /** A RESP3 verbatim string, which is text for people to read, such as that of {@code INFO}. */
    record Verbatim(String format, String text) implements Reply {
        public Verbatim(String text) {
            this("txt", text);
        }
    }

    /** RESP2 has two nulls, one for a string and one for an array. */
    record Null(boolean ofArray) implements Reply {}

    /** A map's items are its keys and values in turn. */
    record Aggregate(Shape shape, List<? extends Reply> items) implements Reply {}

    /**
     * A reply that is built only when it is sent, from blocks that had not arrived when the command ran. It cannot be
     * part of an aggregate.
     */
    record Deferred(Supplier<Reply> reply) implements Reply {}

    record Decimal(double value, String text) implements Reply {
        public Decimal(double value) {
            this(value, Doubles.format(value));
        }
    }

    /** A RESP3 boolean. Only scripts return one. */
    record Bool(boolean value) implements Reply {}

    /** A RESP3 big number. Only scripts return one. */
    record BigNumber(String digits) implements Reply {}

    /**
     * Not a reply yet: the command waits until one of the keys changes, and is then run again.
     *
     * @param wakesFor whether a key that now holds this type, or null for nothing, is worth a try
     * @param timeoutMillis 0 for ever
     */
    record Blocked(List<byte[]> keys, Predicate<@Nullable ValueType> wakesFor, long timeoutMillis, Reply timedOut)
            implements Reply {}

    /** Not a reply yet: the command is being carried out on another thread. It completes on the command thread. */
    record Pending(CompletableFuture<Reply> reply) implements Reply {}

    enum Shape {
        ARRAY,
        SET,
        MAP,
        PUSH,
        /** Several replies to one command, with no header. */
        SEQUENCE
    }

    static Reply of(long value) {
        return new Int(value);
    }

    /** The integer 1 for true, and 0 for false. */
    static Reply of(boolean value) {
        return new Int(value ? 1 : 0);
    }

    static Reply bulk(byte @Nullable [] bytes) {
        return bytes == null ? NULL : new Bulk(bytes);
    }

    static Reply text(String text) {
        return new Bulk(Text.bytes(text));
    }

    static Reply error(String text) {
        return new Failed(text);
    }

    static Reply error(RuntimeException refusal) {
        return new Failed(String.valueOf(refusal.getMessage()));
    }

    static Reply array(List<? extends Reply> items) {
        return new Aggregate(Shape.ARRAY, items);
    }

    static Reply array(Reply... items) {
        return array(List.of(items));
    }

    static Reply bulks(Collection<byte[]> items) {
        return array(items.stream().map(Bulk::new).toList());
    }

    static Reply set(List<? extends Reply> items) {
        return new Aggregate(Shape.SET, items);
    }

    static Reply map(List<? extends Reply> keysAndValues) {
        return new Aggregate(Shape.MAP, keysAndValues);
    }

    static Reply map(Reply... keysAndValues) {
        return map(List.of(keysAndValues));
    }

    static Fields fields() {
        return new Fields();
    }

    /** Builds a {@link Deferred} reply, and returns any other unchanged. */
    static Reply resolve(Reply reply) {
        try {
            return reply instanceof Deferred deferred ? deferred.reply.get() : reply;
        } catch (Refusal refusal) {
            return error(refusal);
        }
    }
}
