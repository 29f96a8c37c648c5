package org.oblivium.proxy.family.internal.key;

import static org.oblivium.proxy.command.internal.Flag.CHAINED_FETCHES;
import static org.oblivium.proxy.command.internal.Flag.DENY_OOM;
import static org.oblivium.proxy.command.internal.Flag.MOVABLE_KEYS;
import static org.oblivium.proxy.command.internal.Flag.READONLY;
import static org.oblivium.proxy.command.internal.Flag.WRITE;
import static org.oblivium.proxy.command.internal.Flags.flags;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Command.Keys;
import org.oblivium.proxy.command.CommandTable;
import org.oblivium.proxy.command.Errors;
import org.oblivium.proxy.command.Invocation;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.internal.Category;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.command.internal.KeyRights;
import org.oblivium.proxy.family.internal.collection.Span;
import org.oblivium.proxy.family.internal.common.Results;
import org.oblivium.proxy.family.internal.hash.Hash;
import org.oblivium.proxy.family.internal.list.ListCommands;
import org.oblivium.proxy.family.internal.set.SetCommands;
import org.oblivium.proxy.family.internal.sortedset.ScoredSet;
import org.oblivium.proxy.keyspace.Key;
import org.oblivium.proxy.keyspace.ValueType;
import org.oblivium.proxy.text.Doubles;
import org.oblivium.proxy.text.Text;

/** {@code SORT}. Each key that a pattern names is paid for as if it had been asked for. */
public final class Sorting {
    private static final long LOOKUP_BYTES = 96;

    private final Invocation call;
    private final List<String> gets = new ArrayList<>();
    private @Nullable String by;
    private boolean descending;
    private boolean alphabetic;
    private boolean unsorted;
    private long offset;
    private long count = -1;
    private int storeIndex;

    private record Row(byte[] element, byte @Nullable [] text, double number) {}

    private Sorting(Invocation call) {
        this.call = call;
        for (int i = 2; i < call.count(); i++) {
            String option = call.option(i);
            int rest = call.count() - i - 1;
            if (option.equals("asc") || option.equals("desc")) {
                descending = option.equals("desc");
            } else if (option.equals("alpha")) {
                alphabetic = true;
            } else if (option.equals("limit") && rest > 1) {
                offset = call.integer(++i);
                count = call.integer(++i);
            } else if (option.equals("store") && rest > 0 && call.command().has(Flag.WRITE)) {
                storeIndex = ++i;
            } else if (option.equals("by") && rest > 0) {
                by = call.text(++i);
                unsorted |= !by.contains("*");
                refuseUnless(!by.contains("*") || call.mayReadAnyKey(), "BY");
            } else if (option.equals("get") && rest > 0) {
                refuseUnless(call.mayReadAnyKey(), "GET");
                gets.add(call.text(++i));
            } else {
                throw Errors.syntax();
            }
        }
    }

    public static void addTo(CommandTable table) {
        CommandTable.Family rows = table.family(
                "generic", flags(Category.SET, Category.SORTEDSET, Category.LIST, Category.DANGEROUS, CHAINED_FETCHES));
        Keys andStored = Keys.ONE.and(Sorting::destination);
        rows.data(
                "sort",
                -2,
                flags(WRITE, DENY_OOM, MOVABLE_KEYS, KeyRights.READS_FIRST_WRITES_REST),
                andStored,
                call -> new Sorting(call).run());
        rows.data("sort_ro", -2, flags(READONLY, MOVABLE_KEYS), Keys.ONE, call -> new Sorting(call).run());
    }

    private static void refuseUnless(boolean permitted, String option) {
        if (!permitted) {
            throw Errors.err(option + " option of SORT denied due to insufficient ACL permissions.");
        }
    }

    /** The last {@code STORE} counts. */
    private static List<byte[]> destination(byte[][] words) {
        List<byte[]> found = List.of();
        for (int i = 2; i < words.length - 1; i++) {
            String option = Text.lower(words[i]);
            found = option.equals("store") ? List.of(words[i + 1]) : found;
            i += option.equals("limit") ? 2 : option.matches("store|by|get") ? 1 : 0;
        }
        return found;
    }

    private Reply run() {
        Key key = call.key(1);
        List<byte[]> elements = elements(key);
        if (unsorted && key.type() == ValueType.SET && (storeIndex > 0 || !call.alone())) {
            elements = Span.inOrder(
                    elements.stream().sorted(Arrays::compareUnsigned).toList(), descending);
        } else {
            elements = unsorted ? Span.inOrder(elements, descending && key.type() != ValueType.SET) : sorted(elements);
        }
        Span span = new Span(0, elements.size()).limit(Math.max(0, offset), count, false);
        call.allowance().use(LOOKUP_BYTES * span.size() * Math.max(1, gets.size()));
        List<Supplier<Optional<byte[]>>> lookups = elements.subList(span.from(), span.to()).stream()
                .flatMap(element ->
                        (gets.isEmpty() ? List.of("#") : gets).stream().map(pattern -> lookUp(pattern, element)))
                .toList();
        List<Optional<byte[]>> values = lookups.stream().map(Supplier::get).toList();
        if (storeIndex == 0) {
            return Reply.array(
                    values.stream().map(value -> Reply.bulk(value.orElse(null))).toList());
        }
        Results.store(
                call,
                call.key(storeIndex),
                'l',
                "sortstore",
                target -> ListCommands.push(
                        target,
                        false,
                        values.stream().map(value -> value.orElse(new byte[0])).toList()));
        return Reply.of(values.size());
    }

    private static List<byte[]> elements(Key key) {
        if (key.type() == ValueType.ZSET) {
            ScoredSet set = new ScoredSet(key);
            return set.range(new Span(0, set.size())).stream()
                    .map(ScoredSet.Scored::name)
                    .toList();
        }
        return key.type() == ValueType.SET
                ? SetCommands.members(key)
                : ListCommands.elements(
                        key, new Span(0, key.collection(ValueType.LIST).size()));
    }

    private List<byte[]> sorted(List<byte[]> elements) {
        call.allowance().use(LOOKUP_BYTES * elements.size());
        List<Supplier<Optional<byte[]>>> weights = elements.stream()
                .map(element -> lookUp(by == null ? "#" : by, element))
                .toList();
        List<Row> rows = new ArrayList<>();
        for (int i = 0; i < elements.size(); i++) {
            byte[] weight = weights.get(i).get().orElse(null);
            double number =
                    alphabetic || weight == null ? 0 : Doubles.parseLeniently(Text.quoted(weight, Integer.MAX_VALUE));
            if (Double.isNaN(number)) {
                throw Errors.err("One or more scores can't be converted into double");
            }
            rows.add(new Row(elements.get(i), weight, number + 0.0));
        }
        Comparator<Row> order = alphabetic
                ? (one, other) -> Arrays.compareUnsigned(one.text, other.text)
                : Comparator.comparingDouble(Row::number).thenComparing(Row::element, Arrays::compareUnsigned);
        return rows.stream()
                .sorted(descending ? order.reversed() : order)
                .map(Row::element)
                .toList();
    }

    /** Asks for what a pattern names for an element, and returns how to read it, so that all arrive in one round. */
    private Supplier<Optional<byte[]>> lookUp(String pattern, byte[] element) {
        int star = pattern.indexOf('*');
        if (star < 0) {
            return () -> pattern.equals("#") ? Optional.of(element) : Optional.empty();
        }
        int arrow = pattern.indexOf("->", star);
        boolean inHash = arrow >= 0 && arrow + 2 < pattern.length();
        Key key = call.key(Text.bytes(pattern.substring(0, star)
                + Text.of(element)
                + pattern.substring(star + 1, inHash ? arrow : pattern.length())));
        if (key.type() != (inHash ? ValueType.HASH : ValueType.STRING)) {
            return Optional::empty;
        }
        if (!inHash) {
            key.string().prefetch(0, key.string().length());
            return () -> Optional.of(key.string().read());
        }
        byte[] field = Text.bytes(pattern.substring(arrow + 2));
        new Hash(key).members.prefetch(List.of(field));
        return () -> Optional.ofNullable(new Hash(key).get(field));
    }
}
