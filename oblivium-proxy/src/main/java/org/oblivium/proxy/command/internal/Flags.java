package org.oblivium.proxy.command.internal;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All the {@link Attribute}s of one row of the command table. It is immutable.
 *
 * <p>Code outside the families asks these, and never a command's name, so a new command is described in its row alone.
 */
public final class Flags {
    public static final Flags NONE = new Flags(List.of(), null);

    /** In the order of the row, which is the order in which {@code COMMAND} reports flags. */
    private final List<Attribute> attributes;

    private final Set<Flag> flags = EnumSet.noneOf(Flag.class);
    private final Set<Category> categories = EnumSet.noneOf(Category.class);
    private final Dispatch dispatch;
    private final KeyRights rights;
    private final @Nullable Function<byte[][], KeyRights> rightsByOptions;

    private Flags(List<Attribute> attributes, @Nullable Function<byte[][], KeyRights> rightsByOptions) {
        this.attributes = List.copyOf(attributes);
        this.rightsByOptions = rightsByOptions;
        all(Flag.class).forEach(flags::add);
        all(Category.class).forEach(categories::add);
        dispatch = single(Dispatch.class, Dispatch.BY_KEYS);
        rights = single(KeyRights.class, flags.contains(Flag.READONLY) ? KeyRights.READS : KeyRights.WRITES);
    }

    /** Throws an {@link IllegalArgumentException} for two kinds of {@link Dispatch} or of {@link KeyRights}. */
    public static Flags flags(Attribute... attributes) {
        return NONE.and(attributes);
    }

    /** Reads flags and categories as Redis spells them. Words that mean nothing here are left out. */
    public static Flags parse(List<String> flagWords, List<String> categoryWords) {
        return flags(Stream.<Attribute>concat(
                        flagWords.stream().map(Flag::named),
                        categoryWords.stream().map(Category::named))
                .filter(Objects::nonNull)
                .toArray(Attribute[]::new));
    }

    public Flags and(Attribute... more) {
        return and(new Flags(List.of(more), null));
    }

    public Flags and(Flags more) {
        List<Attribute> joined = new ArrayList<>(attributes);
        joined.addAll(more.attributes);
        return new Flags(joined, rightsByOptions == null ? more.rightsByOptions : rightsByOptions);
    }

    /** For a command whose rights to its keys depend on its options. */
    public Flags withRights(Function<byte[][], KeyRights> byOptions) {
        return new Flags(attributes, byOptions);
    }

    public boolean has(Flag flag) {
        return flags.contains(flag);
    }

    /** Whether the row names this category itself. */
    public boolean in(Category category) {
        return categories.contains(category);
    }

    public Dispatch dispatch() {
        return dispatch;
    }

    public KeyRights rights(byte[][] words) {
        return rightsByOptions == null ? rights : rightsByOptions.apply(words);
    }

    /** Redis's flags among these, as {@code COMMAND} reports them. */
    public List<String> flagWords() {
        return all(Flag.class).filter(Flag::reported).map(Flag::word).toList();
    }

    public List<String> categoryWords() {
        return all(Category.class).map(Category::word).toList();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Flags that
                && flags.equals(that.flags)
                && categories.equals(that.categories)
                && dispatch == that.dispatch
                && rights == that.rights
                && Objects.equals(rightsByOptions, that.rightsByOptions);
    }

    @Override
    public int hashCode() {
        return Objects.hash(flags, categories, dispatch, rights, rightsByOptions);
    }

    @Override
    public String toString() {
        return attributes.toString();
    }

    private <T extends Attribute> Stream<T> all(Class<T> kind) {
        return attributes.stream().filter(kind::isInstance).map(kind::cast);
    }

    private <T extends Attribute> T single(Class<T> kind, T otherwise) {
        List<T> named = all(kind).toList();
        if (named.size() > 1) {
            throw new IllegalArgumentException("a row may name only one of " + named);
        }
        return named.isEmpty() ? otherwise : named.get(0);
    }
}
