package org.oblivium.proxy.lua;

import java.nio.ByteBuffer;
import java.util.List;
import org.oblivium.proxy.lua.LuaStack.Raised;

/**
 * Bounds the time of Lua's pattern functions, by doing their search first in Java, where it can be stopped.
 *
 * <p>Lua's matcher cannot be interrupted, and a short pattern can keep it busy for years. This one backtracks in the
 * same order, so if it finishes in time, Lua's will too. Results and errors still come from Lua's own matcher.
 */
final class PatternGuard {
    private static final int MAX_CAPTURES = 32;
    private static final int PATTERN_ITEM_BYTES = 128;
    private static final int WORK_PER_CHECK = 1 << 16;
    private static final int NO_MATCH = -1;
    private static final int MALFORMED = -2;

    private final LuaStack stack;
    private final ByteBuffer text;
    private final int length;
    private final int[] starts = new int[MAX_CAPTURES];
    private final int[] ends = new int[MAX_CAPTURES];
    private List<PatternItem> items = List.of();
    private long work;

    private PatternGuard(LuaStack stack) {
        this.stack = stack;
        text = stack.view(1);
        length = text.limit();
    }

    /** Takes the text, the string to find, and where to start. */
    static int findPlain(LuaStack stack) {
        PatternGuard guard = new PatternGuard(stack);
        ByteBuffer wanted = stack.view(2);
        for (int at = guard.start(stack.number(3)); at <= guard.length - wanted.limit(); at++) {
            if (wanted.limit() == 0 || (guard.text.get(at) == wanted.get(0) && guard.holds(at, wanted))) {
                break;
            }
        }
        return 0;
    }

    /**
     * Takes the text, the pattern, where to start, whether it is anchored there, the most matches, and a replacement.
     * Returns where the next search would start, and the bytes that the replacements would have.
     */
    static int search(LuaStack stack) {
        PatternGuard guard = new PatternGuard(stack);
        stack.limits().require((long) PATTERN_ITEM_BYTES * stack.length(2));
        guard.items = PatternItem.parse(stack.text(2), MAX_CAPTURES);
        int next = guard.start(stack.number(3));
        boolean anchored = stack.lua().toBoolean(4);
        int left = (int) (long) stack.number(5);
        long[] uses = uses(stack.view(6));
        double bytes = 0;
        int at = next;
        while (left > 0 && at <= guard.length) {
            int end = guard.match(0, at);
            if (end >= 0) {
                left--;
                next = Math.max(end, at + 1);
                bytes += guard.replacementBytes(uses, end - at);
            }
            left = anchored || end == MALFORMED ? 0 : left;
            at = Math.max(end, at + 1);
        }
        stack.push(next + 1);
        stack.push(bytes);
        return 2;
    }

    /** How often a replacement names each of {@code %0} to {@code %9}, and then its count of other bytes. */
    private static long[] uses(ByteBuffer replacement) {
        long[] uses = new long[11];
        while (replacement.hasRemaining()) {
            int digit = replacement.get() == '%' && replacement.hasRemaining() ? replacement.get() - '0' : -1;
            uses[digit >= 0 && digit <= 9 ? digit : 10]++;
        }
        return uses;
    }

    private double replacementBytes(long[] uses, int matched) {
        // With no captures, %1 is the whole match.
        boolean captures = uses[1] > 0 && items.stream().anyMatch(PatternItem.Open.class::isInstance);
        double bytes = uses[10] + (double) (uses[0] + (captures ? 0 : uses[1])) * matched;
        for (int i = 1; i <= 9; i++) {
            bytes += (double) uses[i] * Math.max(0, ends[i - 1] - starts[i - 1]);
        }
        return bytes;
    }

    private int start(double position) {
        long whole = Math.abs(position) < 0x1p63 ? (long) position : 1;
        return (int) Math.max(0, Math.min(length, whole < 0 ? whole + length : whole - 1));
    }

    /** Where a match of the items from {@code first} on ends, if one starts at {@code from}. */
    private int match(int first, int from) {
        int at = from;
        for (int i = first; i < items.size() && at >= 0; i++) {
            spend(1);
            PatternItem item = items.get(i);
            if (item instanceof PatternItem.Run run) {
                if (run.min() != run.max()) {
                    return repeat(run, i + 1, at);
                }
                at = takes(run, at) ? at + 1 : NO_MATCH;
            } else if (item instanceof PatternItem.Open open) {
                starts[open.capture()] = at;
                ends[open.capture()] = NO_MATCH;
            } else if (item instanceof PatternItem.Close close) {
                ends[close.capture()] = at;
            } else if (item instanceof PatternItem.Again again) {
                at = again(again.capture(), at);
            } else if (item instanceof PatternItem.Balanced balanced) {
                at = balanced(balanced, at);
            } else if (item instanceof PatternItem.Frontier frontier) {
                at = !frontier.set().get(byteAt(at - 1)) && frontier.set().get(byteAt(at)) ? at : NO_MATCH;
            } else if (item == PatternItem.Mark.END) {
                at = at == length ? at : NO_MATCH;
            } else {
                at = MALFORMED;
            }
        }
        return at;
    }

    private int repeat(PatternItem.Run run, int rest, int from) {
        int count = 0;
        while (!run.lazy() && count < run.max() && takes(run, from + count)) {
            count++;
        }
        spend(count);
        for (; count >= run.min(); count += run.lazy() ? 1 : -1) {
            int end = match(rest, from + count);
            if (end != NO_MATCH || (run.lazy() && !takes(run, from + count))) {
                return end;
            }
        }
        return NO_MATCH;
    }

    private int again(int capture, int at) {
        int size = ends[capture] - starts[capture];
        return size >= 0 && size <= length - at && holds(at, text.slice(starts[capture], size)) ? at + size : NO_MATCH;
    }

    private int balanced(PatternItem.Balanced pair, int from) {
        int depth = byteAt(from) == pair.open() ? 1 : 0;
        for (int at = from + 1; depth > 0 && at < length; at++) {
            spend(1);
            depth += byteAt(at) == pair.close() ? -1 : byteAt(at) == pair.open() ? 1 : 0;
            if (depth == 0) {
                return at + 1;
            }
        }
        return NO_MATCH;
    }

    private boolean holds(int at, ByteBuffer wanted) {
        int mismatch = text.slice(at, wanted.limit()).mismatch(wanted);
        spend(1 + (mismatch < 0 ? wanted.limit() : mismatch));
        return mismatch < 0;
    }

    private boolean takes(PatternItem.Run run, int at) {
        return at < length && run.set().get(byteAt(at));
    }

    private int byteAt(int at) {
        return at < 0 || at >= length ? 0 : Byte.toUnsignedInt(text.get(at));
    }

    /** Throws {@link Raised} once the script is out of time. */
    private void spend(int count) {
        work += count;
        if (work >= WORK_PER_CHECK) {
            work = 0;
            stack.limits().check();
        }
    }
}
