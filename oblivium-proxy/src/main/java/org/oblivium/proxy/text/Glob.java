package org.oblivium.proxy.text;

import java.util.function.Predicate;

/** Redis's patterns: {@code *}, {@code ?}, {@code [a-z]}, {@code [^a]} and backslash. No pattern takes more than quadratic time. */
public final class Glob {
    private static final int NO_MATCH = -1;

    private Glob() {}

    /** As in Redis, no pattern but the empty one matches empty text. Callers treat a lone star as matching all. */
    public static boolean matches(byte[] pattern, byte[] text) {
        if (text.length == 0) {
            return pattern.length == 0;
        }
        int afterStar = NO_MATCH;
        int starReach = 0;
        int p = 0;
        int t = 0;
        while (t < text.length) {
            if (p < pattern.length && pattern[p] == '*') {
                afterStar = ++p;
                starReach = t;
                continue;
            }
            p = p < pattern.length ? matchOne(pattern, p, text[t++]) : NO_MATCH;
            if (p == NO_MATCH) {
                if (afterStar == NO_MATCH) {
                    return false;
                }
                p = afterStar;
                t = ++starReach;
            }
        }
        while (p < pattern.length && pattern[p] == '*') {
            p++;
        }
        return p == pattern.length;
    }

    /** A test for names, in which a lone star matches the empty name too. */
    public static Predicate<byte[]> filter(byte[] pattern) {
        return pattern.length == 1 && pattern[0] == '*' ? text -> true : text -> matches(pattern, text);
    }

    /** Where the pattern goes on after the element at {@code p}, if that matches {@code c}. */
    private static int matchOne(byte[] pattern, int p, byte c) {
        if (pattern[p] == '[') {
            return matchClass(pattern, p + 1, c);
        }
        if (pattern[p] == '\\' && p + 1 < pattern.length) {
            return pattern[p + 1] == c ? p + 2 : NO_MATCH;
        }
        return pattern[p] == '?' || pattern[p] == c ? p + 1 : NO_MATCH;
    }

    private static int matchClass(byte[] pattern, int start, byte c) {
        boolean negated = start < pattern.length && pattern[start] == '^';
        boolean found = false;
        int p = negated ? start + 1 : start;
        while (p < pattern.length && pattern[p] != ']') {
            if (pattern[p] == '\\' && p + 1 < pattern.length) {
                found |= pattern[p + 1] == c;
                p += 2;
            } else if (p + 2 < pattern.length && pattern[p + 1] == '-') {
                found |= c >= Math.min(pattern[p], pattern[p + 2]) && c <= Math.max(pattern[p], pattern[p + 2]);
                p += 3;
            } else {
                found |= pattern[p++] == c;
            }
        }
        return found == negated ? NO_MATCH : Math.min(p + 1, pattern.length);
    }
}
