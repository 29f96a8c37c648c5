package org.oblivium.proxy.transfer;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A key as it was found on one server.
 *
 * @param valueType null for a module's type
 * @param length the bytes of a string, or else the count of elements
 * @param bytes roughly, to keep requests and replies to a modest size
 * @param expiresAt in Unix milliseconds, or {@link #NEVER}
 */
record KeyInfo(byte[] name, @Nullable ValueType valueType, long length, long bytes, long expiresAt) {
    static final long NEVER = -1;

    private static final long PAGE_BYTES = 1 << 20;
    private static final int MAX_PAGE_ELEMENTS = 1000;
    private static final long GROUP_BYTES = 8 << 20;
    private static final int QUOTED_BYTES = 80;

    int pageElements() {
        return (int) Math.max(1, Math.min(MAX_PAGE_ELEMENTS, PAGE_BYTES * length / (bytes + 1)));
    }

    /** The name as redis-cli would print it. */
    static String quoted(byte[] name) {
        StringBuilder text = new StringBuilder("\"");
        for (int i = 0; i < Math.min(name.length, QUOTED_BYTES); i++) {
            byte c = name[i];
            text.append(
                    c < ' ' || c > '~'
                            ? "\\x" + HexFormat.of().toHexDigits(c)
                            : (c == '"' || c == '\\' ? "\\" : "") + (char) c);
        }
        return text + (name.length > QUOTED_BYTES ? "\"..." : "\"");
    }

    /** Cuts keys into runs whose values can be in memory together. */
    static List<List<KeyInfo>> groups(List<KeyInfo> keys) {
        List<List<KeyInfo>> groups = new ArrayList<>();
        long bytes = GROUP_BYTES;
        for (KeyInfo key : keys) {
            bytes += key.bytes + 1;
            if (bytes > GROUP_BYTES) {
                groups.add(new ArrayList<>());
                bytes = key.bytes;
            }
            groups.get(groups.size() - 1).add(key);
        }
        return groups;
    }
}
