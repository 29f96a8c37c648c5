package org.oblivium.proxy.command;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.internal.Category;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.command.internal.Flags;
import org.oblivium.proxy.keyspace.Refusal;
import org.oblivium.proxy.text.Text;

/**
 * A row of the command table.
 *
 * @param name in lower case; a sub-command is {@code parent|child}
 * @param group the family, by Redis's name for it
 * @param arity the count of words, the name included; negative for "at least"
 * @param flags as Redis reports them
 * @param categories the ACL categories that do not follow from the flags
 * @param handler null for a command that only has sub-commands
 * @param traits the flags and categories in typed form, with the facts that only Oblivium has. The proxy decides by
 *     these; the two lists of words are what clients are told.
 */
public record Command(
        String name,
        String group,
        int arity,
        List<String> flags,
        List<String> categories,
        Keys keys,
        Kind kind,
        @Nullable Handler handler,
        Flags traits) {

    /** The group of the commands that only answer why they make no sense here. */
    public static final String REFUSED = "refused";

    /** In Redis's order. */
    public static final List<String> CATEGORIES =
            Arrays.stream(Category.values()).map(Category::word).toList();

    /** A row whose flags and categories are given as Redis spells them. */
    public Command(
            String name,
            String group,
            int arity,
            List<String> flags,
            List<String> categories,
            Keys keys,
            Kind kind,
            @Nullable Handler handler) {
        this(name, group, arity, flags, categories, keys, kind, handler, Flags.parse(flags, categories));
    }

    /**
     * Carries a command out. It may be run again after a fault, so it must make every change through the invocation,
     * which can undo it.
     */
    @FunctionalInterface
    public interface Handler {
        /** Throws a {@link Refusal} to answer with an error and change nothing. */
        Reply run(Invocation call);
    }

    /** When a command may run, and when its reply may leave. */
    public enum Kind {
        /** Uses the keyspace. Its reply waits for its rounds and a commit. */
        DATA,
        /** Needs no keyspace, and is answered as soon as the replies before it are. */
        LOCAL,
        /** A local command that changes how later ones are read, so that none of them is planned before it has run. */
        SESSION,
        /** A local command that waits until the connection's earlier commands are durable. */
        SETTLED
    }

    /**
     * Where the keys are among the words.
     *
     * @param first 0 if there are none
     * @param last negative to count from the end
     * @param more finds the keys that have no fixed place
     */
    public record Keys(
            int first, int last, int step, @Nullable Function<byte[][], List<byte[]>> more) {
        public static final Keys NONE = new Keys(0, 0, 0);
        public static final Keys ONE = new Keys(1, 1, 1);
        public static final Keys TWO = new Keys(1, 2, 1);
        public static final Keys ALL = new Keys(1, -1, 1);

        public Keys(int first, int last, int step) {
            this(first, last, step, null);
        }

        public Keys and(Function<byte[][], List<byte[]>> finder) {
            return new Keys(first, last, step, finder);
        }

        /** With as many more keys as the word at {@code index} says, right after it. */
        public Keys andCounted(int index) {
            return and(words -> {
                long count = Text.integer(words[index]).orElse(-1);
                return count < 0 || count >= words.length - index
                        ? List.of()
                        : Arrays.asList(words).subList(index + 1, index + 1 + (int) count);
            });
        }

        public boolean any() {
            return first > 0 || more != null;
        }

        public List<byte[]> of(byte[][] words) {
            List<byte[]> keys = new ArrayList<>();
            for (int i = first;
                    first > 0 && i <= (last < 0 ? words.length + last : last) && i < words.length;
                    i += step) {
                keys.add(words[i]);
            }
            keys.addAll(more == null ? List.of() : more.apply(words));
            return keys;
        }
    }

    public boolean has(Flag flag) {
        return traits.has(flag);
    }

    /** Whether it has the flag that Redis spells in this way. */
    public boolean has(String flag) {
        return flags.contains(flag);
    }

    /** Whether {@code CLIENT PAUSE WRITE} holds it back. */
    public boolean mayWrite() {
        return has(Flag.WRITE) || has(Flag.MAY_WRITE);
    }

    public boolean accepts(int words) {
        return arity < 0 ? words >= -arity : words == arity;
    }

    /** All of the command's ACL categories, in Redis's order. */
    public List<String> allCategories() {
        Set<String> all = new HashSet<>(categories);
        all.add(has(Flag.FAST) ? "fast" : "slow");
        flags.forEach(flag -> all.add(flag.equals("readonly") && !all.contains("scripting") ? "read" : flag));
        if (has(Flag.ADMIN)) {
            all.add("dangerous");
        }
        return CATEGORIES.stream().filter(all::contains).toList();
    }
}
