package org.oblivium.proxy.family.internal.sortedset;

import static org.oblivium.proxy.command.internal.Flag.DENY_OOM;
import static org.oblivium.proxy.command.internal.Flag.FAST;
import static org.oblivium.proxy.command.internal.Flag.READONLY;
import static org.oblivium.proxy.command.internal.Flag.WRITE;
import static org.oblivium.proxy.command.internal.Flags.flags;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Command.Keys;
import org.oblivium.proxy.command.CommandTable;
import org.oblivium.proxy.command.Errors;
import org.oblivium.proxy.command.Invocation;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.command.internal.KeyRights;
import org.oblivium.proxy.family.internal.collection.Members;
import org.oblivium.proxy.family.internal.collection.Span;
import org.oblivium.proxy.family.internal.common.Results;
import org.oblivium.proxy.family.internal.sortedset.ScoredSet.Scored;
import org.oblivium.proxy.keyspace.Key;
import org.oblivium.proxy.text.Doubles;

/** The sorted-set commands that work on a range of ranks, scores or names. */
final class SortedRanges {
    private enum By {
        RANK,
        SCORE,
        LEX
    }

    private SortedRanges() {}

    static void addTo(CommandTable.Family rows) {
        rows.data("zrange", -4, flags(READONLY), Keys.ONE, call -> range(call, null, false));
        rows.data(
                "zrangestore",
                -5,
                flags(WRITE, DENY_OOM, KeyRights.WRITES_FIRST_READS_REST),
                Keys.TWO,
                call -> range(call, null, false));
        rows.data("zrevrange", -4, flags(READONLY), Keys.ONE, call -> range(call, By.RANK, true));
        for (By by : List.of(By.SCORE, By.LEX)) {
            String word = by.name().toLowerCase(Locale.ROOT);
            rows.data("zrangeby" + word, -4, flags(READONLY), Keys.ONE, call -> range(call, by, false));
            rows.data("zrevrangeby" + word, -4, flags(READONLY), Keys.ONE, call -> range(call, by, true));
            rows.data(
                    by == By.LEX ? "zlexcount" : "zcount",
                    4,
                    flags(READONLY, FAST),
                    Keys.ONE,
                    call -> Reply.of(bounds(call, by, 2, 3)
                            .apply(new ScoredSet(call.key(1)))
                            .size()));
        }
        for (By by : By.values()) {
            rows.data(
                    "zremrangeby" + by.name().toLowerCase(Locale.ROOT),
                    4,
                    flags(WRITE),
                    Keys.ONE,
                    call -> remove(call, by));
        }
    }

    /** {@code fixed} is null for the commands that take the kind of range and the direction as options. */
    private static Reply range(Invocation call, @Nullable By fixed, boolean reversed) {
        boolean storing = call.command().has(Flag.WRITE);
        int source = storing ? 2 : 1;
        By by = fixed;
        boolean downwards = reversed;
        boolean withScores = false;
        long offset = 0;
        long count = -1;
        for (int i = source + 3; i < call.count(); i++) {
            String option = call.option(i);
            if (option.equals("withscores") && !storing) {
                withScores = true;
            } else if (option.equals("limit") && i + 2 < call.count()) {
                offset = call.integer(++i);
                count = call.integer(++i);
            } else if (option.equals("rev") && fixed == null && !downwards) {
                downwards = true;
            } else if (by == null && (option.equals("bylex") || option.equals("byscore"))) {
                by = option.equals("bylex") ? By.LEX : By.SCORE;
            } else {
                throw Errors.syntax();
            }
        }
        by = by == null ? By.RANK : by;
        if (by == By.RANK && count != -1) {
            throw Errors.err("syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX");
        }
        if (by == By.LEX && withScores) {
            throw Errors.err("syntax error, WITHSCORES not supported in combination with BYLEX");
        }
        int swap = downwards && by != By.RANK ? 1 : 0;
        Function<ScoredSet, Span> bounds = bounds(call, by, source + 1 + swap, source + 2 - swap);
        ScoredSet set = new ScoredSet(call.key(source));
        Span span = bounds.apply(set);
        List<Scored> found = set.range(
                by != By.RANK ? span.limit(offset, count, downwards) : downwards ? span.mirrored(set.size()) : span);
        if (!storing) {
            return SortedSetCommands.reply(call, Span.inOrder(found, downwards), withScores);
        }
        Results.store(call, call.key(1), 'z', "zrangestore", key -> new ScoredSet(key).fill(found));
        return Reply.of(found.size());
    }

    private static Reply remove(Invocation call, By by) {
        Function<ScoredSet, Span> bounds = bounds(call, by, 2, 3);
        Key key = call.key(1);
        ScoredSet set = new ScoredSet(key);
        List<Scored> found = set.range(bounds.apply(set));
        if (!found.isEmpty()) {
            set.removeAll(found);
            call.announceRemoval('z', call.command().name(), key);
        }
        return Reply.of(found.size());
    }

    /** Checks the two words, and returns how to find their range in a set. */
    private static Function<ScoredSet, Span> bounds(Invocation call, By by, int low, int high) {
        if (by == By.RANK) {
            long start = call.integer(low);
            long stop = call.integer(high);
            return set -> Span.ofIndexes(start, stop, set.size());
        }
        if (by == By.SCORE) {
            byte[] from = scoreEdge(call.text(low), false);
            byte[] to = scoreEdge(call.text(high), true);
            return set -> set.between(from, to);
        }
        if (!Stream.of(low, high).allMatch(index -> call.text(index).matches("(?s)[-+]|[\\[(].*"))) {
            throw Errors.err("min or max not valid string range item");
        }
        return set -> names(set, call.bytes(low), call.bytes(high));
    }

    /** Names have an order only where all scores are equal. In a small set, Redis walks the members whatever their scores. */
    private static Span names(ScoredSet set, byte[] low, byte[] high) {
        List<Scored> members = set.range(Span.atEnd(true, set.size() > Members.COMPACT ? 1 : set.size(), set.size()));
        double score = set.size() > Members.COMPACT ? members.get(0).score() : 0;
        byte[] from = nameEdge(low, score, false);
        byte[] to = nameEdge(high, score, true);
        if (set.size() > Members.COMPACT) {
            return set.between(from, to);
        }
        List<byte[]> places = members.stream()
                .map(member -> ScoredSet.place(0, member.name()))
                .toList();
        int start = (int) places.stream()
                .takeWhile(place -> Arrays.compareUnsigned(place, from) < 0)
                .count();
        return new Span(
                start,
                start
                        + (int) places.stream()
                                .skip(start)
                                .takeWhile(place -> Arrays.compareUnsigned(place, to) < 0)
                                .count());
    }

    private static byte[] scoreEdge(String word, boolean upper) {
        boolean open = word.startsWith("(");
        double score = Doubles.parseLeniently(word.substring(open ? 1 : 0));
        if (Double.isNaN(score)) {
            throw Errors.err("min or max is not a float");
        }
        return ScoredSet.edge(score, open != upper);
    }

    private static byte[] nameEdge(byte[] word, double score, boolean upper) {
        if (word[0] == '-' || word[0] == '+') {
            return ScoredSet.edge(word[0] == '-' ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY, word[0] == '+');
        }
        // A zero byte on the end gives the very next name.
        boolean after = (word[0] == '(') != upper;
        return ScoredSet.place(score, Arrays.copyOfRange(word, 1, word.length + (after ? 1 : 0)));
    }
}
