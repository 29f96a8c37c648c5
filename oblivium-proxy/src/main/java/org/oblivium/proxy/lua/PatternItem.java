package org.oblivium.proxy.lua;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One item of a Lua 5.1 pattern. */
sealed interface PatternItem {
    /** From {@code min} to {@code max} bytes of a set. */
    record Run(BitSet set, int min, int max, boolean lazy) implements PatternItem {}

    record Open(int capture) implements PatternItem {}

    /** The end of a capture. A position capture has no such item. */
    record Close(int capture) implements PatternItem {}

    /** What an earlier capture matched. */
    record Again(int capture) implements PatternItem {}

    record Balanced(char open, char close) implements PatternItem {}

    record Frontier(BitSet set) implements PatternItem {}

    enum Mark implements PatternItem {
        END,
        /** A malformed part of the pattern. Lua raises its error only if the matcher gets this far. */
        MALFORMED
    }

    /** The items of a pattern with no anchor in front. As in Lua, it ends at a zero byte. */
    static List<PatternItem> parse(String pattern, int maxCaptures) {
        return new Parser(pattern.split("\0", 2)[0], maxCaptures).all();
    }

    final class Parser {
        private static final Map<Character, BitSet> CLASSES = Map.of(
                'a', ranges("AZaz"),
                'c', ranges("\0\37\177\177"),
                'd', ranges("09"),
                'l', ranges("az"),
                'p', ranges("!/:@[`{~"),
                's', ranges("\t\r  "),
                'u', ranges("AZ"),
                'w', ranges("09AZaz"),
                'x', ranges("09AFaf"),
                'z', ranges("\0\0"));

        private final String pattern;
        private final int maxCaptures;
        private final Deque<Integer> unclosed = new ArrayDeque<>();
        private int captures;
        private int at;

        private Parser(String pattern, int maxCaptures) {
            this.pattern = pattern;
            this.maxCaptures = maxCaptures;
        }

        private List<PatternItem> all() {
            List<PatternItem> items = new ArrayList<>();
            PatternItem item = null;
            while (at < pattern.length() && item != Mark.MALFORMED) {
                item = item();
                items.add(item);
            }
            return items;
        }

        private PatternItem item() {
            if (take("(")) {
                if (!take(")")) {
                    unclosed.push(captures);
                }
                return captures < maxCaptures ? new Open(captures++) : Mark.MALFORMED;
            } else if (take(")")) {
                return unclosed.isEmpty() ? Mark.MALFORMED : new Close(unclosed.pop());
            } else if (at == pattern.length() - 1 && take("$")) {
                return Mark.END;
            } else if (take("%b")) {
                return peek(1) == 0 ? Mark.MALFORMED : new Balanced(next(), next());
            } else if (take("%f")) {
                BitSet set = peek(0) == '[' ? single() : null;
                return set == null ? Mark.MALFORMED : new Frontier(set);
            } else if (peek(0) == '%' && peek(1) >= '0' && peek(1) <= '9') {
                at++;
                int capture = next() - '1';
                return capture < 0 || capture >= captures || unclosed.contains(capture)
                        ? Mark.MALFORMED
                        : new Again(capture);
            }
            BitSet set = single();
            return set == null ? Mark.MALFORMED : repeated(set);
        }

        private Run repeated(BitSet set) {
            char suffix = "*+-?".indexOf(peek(0)) >= 0 ? next() : 0;
            return switch (suffix) {
                case '*', '-' -> new Run(set, 0, Integer.MAX_VALUE, suffix == '-');
                case '+' -> new Run(set, 1, Integer.MAX_VALUE, false);
                case '?' -> new Run(set, 0, 1, false);
                default -> new Run(set, 1, 1, false);
            };
        }

        private @Nullable BitSet single() {
            char first = next();
            return switch (first) {
                case '.' -> ranges("\0\377");
                case '%' -> peek(0) == 0 ? null : escaped(next());
                case '[' -> bracketed();
                default -> ranges("" + first + first);
            };
        }

        private @Nullable BitSet bracketed() {
            boolean negated = take("^");
            int size = 0;
            do {
                if (peek(size) == 0) {
                    return null;
                }
                size += peek(size) == '%' ? 2 : 1;
            } while (peek(size) != ']');
            int close = at + size;
            BitSet set = new BitSet();
            while (at < close) {
                char low = next();
                if (low == '%') {
                    set.or(escaped(next()));
                } else {
                    char high = at + 1 < close && take("-") ? next() : low;
                    set.set(low, Math.max(low, high + 1));
                }
            }
            at = close + 1;
            set.flip(0, negated ? 256 : 0);
            return set;
        }

        private static BitSet escaped(char letter) {
            boolean upper = letter >= 'A' && letter <= 'Z';
            BitSet known = CLASSES.get(upper ? Character.toLowerCase(letter) : letter);
            if (known == null) {
                return ranges("" + letter + letter);
            }
            BitSet set = (BitSet) known.clone();
            set.flip(0, upper ? 256 : 0);
            return set;
        }

        /** Each pair of characters is a range's first and last. */
        private static BitSet ranges(String pairs) {
            BitSet set = new BitSet();
            for (int i = 0; i < pairs.length(); i += 2) {
                set.set(pairs.charAt(i), pairs.charAt(i + 1) + 1);
            }
            return set;
        }

        private boolean take(String word) {
            boolean found = pattern.startsWith(word, at);
            at += found ? word.length() : 0;
            return found;
        }

        private char next() {
            return pattern.charAt(at++);
        }

        private char peek(int ahead) {
            return at + ahead < pattern.length() ? pattern.charAt(at + ahead) : 0;
        }
    }
}
