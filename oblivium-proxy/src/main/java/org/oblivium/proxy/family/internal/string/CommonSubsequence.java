package org.oblivium.proxy.family.internal.string;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.oblivium.proxy.command.Errors;
import org.oblivium.proxy.command.Invocation;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.keyspace.Key;
import org.oblivium.proxy.keyspace.StringValue;
import org.oblivium.proxy.keyspace.ValueType;

/**
 * {@code LCS}. The table of lengths is kept two rows at a time; for the way back, one bit for each cell says which
 * string to advance in, with ties broken as in Redis.
 */
final class CommonSubsequence {
    /** Redis keeps four bytes for each cell, and allows itself 512 MiB. */
    private static final long MAX_CELLS = 128 << 20;

    private static final long MATCH_BYTES = 256;

    private final byte[] first;
    private final byte[] second;
    private final BitSet advanceInFirst = new BitSet();
    private final int length;

    /** Equal stretches of the two strings. */
    private record Match(int inFirst, int inSecond, int length) {}

    private CommonSubsequence(byte[] first, byte[] second) {
        this.first = first;
        this.second = second;
        int[] above = new int[second.length + 1];
        int[] row = new int[second.length + 1];
        for (int i = 0; i < first.length; i++) {
            for (int j = 0; j < second.length; j++) {
                row[j + 1] = first[i] == second[j] ? above[j] + 1 : Math.max(above[j + 1], row[j]);
                if (above[j + 1] > row[j]) {
                    advanceInFirst.set(i * second.length + j);
                }
            }
            int[] spare = above;
            above = row;
            row = spare;
        }
        length = above[second.length];
    }

    static Reply run(Invocation call) {
        List<Key> keys = List.of(call.key(1), call.key(2));
        if (keys.stream().anyMatch(key -> key.exists() && key.type() != ValueType.STRING)) {
            throw Errors.err("The specified keys must contain string values");
        }
        Set<String> switches = new HashSet<>();
        long shortest = 0;
        for (int i = 3; i < call.count(); i++) {
            if (List.of("idx", "len", "withmatchlen").contains(call.option(i))) {
                switches.add(call.option(i));
            } else if (call.option(i).equals("minmatchlen") && i + 1 < call.count()) {
                shortest = call.integer(++i);
            } else {
                throw Errors.syntax();
            }
        }
        if (switches.contains("idx") && switches.contains("len")) {
            throw Errors.err("If you want both the length and indexes, please just use IDX.");
        }
        StringValue one = keys.get(0).string();
        StringValue other = keys.get(1).string();
        if ((one.length() + 1L) * (other.length() + 1L) > MAX_CELLS) {
            throw Errors.err("Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len");
        }
        long shorter = Math.min(one.length(), other.length());
        call.allowance()
                .use(2L * Integer.BYTES * other.length()
                        + (long) one.length() * other.length() / 4
                        + MATCH_BYTES * shorter);
        other.prefetch(0, other.length());
        CommonSubsequence found = new CommonSubsequence(one.read(), other.read());
        if (switches.contains("idx")) {
            return found.indexes(shortest, switches.contains("withmatchlen"));
        }
        return switches.contains("len") ? Reply.of(found.length) : Reply.bulk(found.text());
    }

    /** The matches, last first. */
    private List<Match> matches() {
        List<Match> matches = new ArrayList<>();
        int i = first.length;
        int j = second.length;
        while (i > 0 && j > 0) {
            int run = 0;
            for (; i > 0 && j > 0 && first[i - 1] == second[j - 1]; i--, j--) {
                run++;
            }
            if (run > 0) {
                matches.add(new Match(i, j, run));
            } else if (advanceInFirst.get((i - 1) * second.length + j - 1)) {
                i--;
            } else {
                j--;
            }
        }
        return matches;
    }

    private byte[] text() {
        byte[] text = new byte[length];
        int end = length;
        for (Match match : matches()) {
            end -= match.length;
            System.arraycopy(first, match.inFirst, text, end, match.length);
        }
        return text;
    }

    private Reply indexes(long shortest, boolean withLengths) {
        List<Reply> replies = new ArrayList<>();
        for (Match match : matches()) {
            if (match.length >= shortest) {
                Reply one = Reply.array(Reply.of(match.inFirst), Reply.of(match.inFirst + match.length - 1L));
                Reply other = Reply.array(Reply.of(match.inSecond), Reply.of(match.inSecond + match.length - 1L));
                replies.add(withLengths ? Reply.array(one, other, Reply.of(match.length)) : Reply.array(one, other));
            }
        }
        return Reply.map(Reply.text("matches"), Reply.array(replies), Reply.text("len"), Reply.of(length));
    }
}
