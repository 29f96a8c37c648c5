package org.oblivium.proxy.command;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.keyspace.Key;
import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.proxy.keyspace.StringValue;
import org.oblivium.proxy.keyspace.Transaction;
import org.oblivium.proxy.text.Text;

/** One run of a command: its words, and all that it may use. Word 0 is the command's name. */
public final class Invocation {
    /** No option of any command is longer, so a longer word need not be copied to be compared. */
    private static final int LONGEST_OPTION = 128;

    private final Instance instance;
    private final Session session;
    private final Command command;
    private final byte[][] words;
    private final @Nullable Transaction transaction;

    Invocation(Instance instance, Session session, Command command, byte[][] words, @Nullable Transaction transaction) {
        this.instance = instance;
        this.session = session;
        this.command = command;
        this.words = words;
        this.transaction = transaction;
    }

    Reply run() {
        return requireNonNull(command.handler()).run(this);
    }

    public Instance instance() {
        return instance;
    }

    public Session session() {
        return session;
    }

    public Command command() {
        return command;
    }

    /** The keyspace, for a command of the kind that uses it. */
    public Transaction transaction() {
        return requireNonNull(transaction);
    }

    public int count() {
        return words.length;
    }

    public byte[] bytes(int index) {
        return words[index];
    }

    /** The words from {@code index} on. */
    public List<byte[]> from(int index) {
        return Arrays.asList(words).subList(index, words.length);
    }

    /** The word as it was sent. */
    public String text(int index) {
        return Text.of(words[index]);
    }

    /** The word in lower case, to compare with the names of options. */
    public String option(int index) {
        return words[index].length > LONGEST_OPTION ? "" : Text.lower(words[index]);
    }

    public long integer(int index) {
        return Text.integer(words[index]).orElseThrow(Errors::notAnInteger);
    }

    /** The word as an integer from {@code min} to {@code max}; anything else is refused with {@code message}. */
    public long integer(int index, long min, long max, String message) {
        OptionalLong value = Text.integer(words[index]);
        if (value.isEmpty() || value.getAsLong() < min || value.getAsLong() > max) {
            throw Errors.err(message);
        }
        return value.getAsLong();
    }

    /** The word as an integer from {@code min} to {@code max}, refused in Redis's standard words. */
    public long integer(int index, long min, long max) {
        integer(index);
        return integer(index, min, max, "value is out of range, value must between " + min + " and " + max);
    }

    /** The word as the number of a database. */
    public int database(int index) {
        integer(index, Integer.MIN_VALUE, Integer.MAX_VALUE);
        return (int) integer(index, 0, Keyspace.DATABASES - 1, "DB index is out of range");
    }

    /** Opens the key that the word names, in the session's database. */
    public Key key(int index) {
        return transaction().open(session.database(), words[index]);
    }

    /** Part of a string, for {@link #defer}. The command does not wait for the blocks, so it must change nothing. */
    public Supplier<Reply> later(StringValue value, int from, int to) {
        Supplier<byte[]> bytes = value.promise(from, to);
        return () -> Reply.bulk(bytes.get());
    }

    /** A reply that is made from what {@link #later} gave. */
    public Reply defer(Supplier<Reply> reply) {
        return new Reply.Deferred(reply);
    }
}
