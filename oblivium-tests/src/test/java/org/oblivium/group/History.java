package org.oblivium.group;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What clients saw of one string, and whether some order of single instants explains it. The search is Wing and Gong's,
 * with Lowe's memory of the states that it has been in.
 */
public final class History {
    /** The end of an operation whose outcome is unknown. It may take effect at any later time, or never. */
    static final long NEVER = Long.MAX_VALUE;

    enum Kind {
        GET,
        SET,
        APPEND
    }

    /** {@code result} is a GET's value, with "" for none, or an APPEND's length; null if it is unknown. */
    record Operation(Kind kind, String argument, Object result, long start, long end) {
        /** The value after it, or null if it cannot have happened to this one. */
        String apply(String value) {
            String after = kind == Kind.GET ? value : kind == Kind.SET ? argument : value + argument;
            Object expected = kind == Kind.GET ? value : (Object) (long) after.length();
            return result == null || result.equals(expected) ? after : null;
        }
    }

    private record Position(BitSet done, String value) {}

    private final List<Operation> operations = Collections.synchronizedList(new ArrayList<>());

    History add(Kind kind, String argument, Object result, long start, long end) {
        operations.add(new Operation(kind, argument, result, start, end));
        return this;
    }

    boolean linearizable() {
        List<Operation> sorted = operations.stream()
                .sorted(Comparator.comparingLong(Operation::start))
                .toList();
        Deque<Position> open = new ArrayDeque<>(List.of(new Position(new BitSet(), "")));
        Set<Position> seen = new HashSet<>();
        while (!open.isEmpty()) {
            Position at = open.pop();
            long firstEnd = NEVER;
            for (int i = at.done.nextClearBit(0);
                    i < sorted.size() && sorted.get(i).start <= firstEnd;
                    i = at.done.nextClearBit(i + 1)) {
                Operation next = sorted.get(i);
                firstEnd = Math.min(firstEnd, next.end);
                String value = next.apply(at.value);
                Position after = new Position((BitSet) at.done.clone(), value);
                after.done.set(i);
                if (value != null && seen.add(after)) {
                    // Those that may never have happened are tried last.
                    if (next.end == NEVER) {
                        open.addLast(after);
                    } else {
                        open.push(after);
                    }
                }
            }
            if (firstEnd == NEVER) {
                return true;
            }
        }
        return false;
    }

    @Override
    public String toString() {
        return operations.stream().map(Operation::toString).collect(Collectors.joining("\n"));
    }
}
