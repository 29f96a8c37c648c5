package org.oblivium.proxy.text;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Splits a line into words as inline commands and redis.conf do, with single quotes, double quotes and escapes. */
public final class Words {
    private final byte[] line;
    private int at;

    private Words(byte[] line) {
        this.line = line;
    }

    /** The words, or null if a quote is not closed, or is closed in the middle of a word. */
    public static @Nullable List<byte[]> split(byte[] line) {
        Words reader = new Words(line);
        List<byte[]> words = new ArrayList<>();
        while (true) {
            while (isSpace(reader.peek(0))) {
                reader.at++;
            }
            if (reader.peek(0) == 0) {
                return words;
            }
            ByteArrayOutputStream word = new ByteArrayOutputStream();
            if (!reader.readWord(word)) {
                return null;
            }
            words.add(word.toByteArray());
        }
    }

    private boolean readWord(ByteArrayOutputStream word) {
        for (int c = peek(0); c != 0 && " \t\r\n".indexOf(c) < 0; c = peek(0)) {
            at++;
            if (c == '"' || c == '\'') {
                return readQuoted(c, word);
            }
            word.write(c);
        }
        return true;
    }

    private boolean readQuoted(int quote, ByteArrayOutputStream word) {
        for (int c = peek(0); c != quote; c = peek(0)) {
            if (c == 0) {
                return false;
            }
            at++;
            boolean escape = c == '\\' && (quote == '"' ? peek(0) != 0 : peek(0) == quote);
            word.write(escape ? readEscape() : c);
        }
        at++;
        return peek(0) == 0 || isSpace(peek(0));
    }

    private int readEscape() {
        int c = line[at++];
        if (c == 'x' && HexFormat.isHexDigit(peek(0)) && HexFormat.isHexDigit(peek(1))) {
            return HexFormat.fromHexDigit(line[at++]) << 4 | HexFormat.fromHexDigit(line[at++]);
        }
        int named = "nrtba".indexOf(c);
        return named < 0 ? c : "\n\r\t\b\007".charAt(named);
    }

    private int peek(int ahead) {
        return at + ahead < line.length ? Byte.toUnsignedInt(line[at + ahead]) : 0;
    }

    private static boolean isSpace(int c) {
        return c == ' ' || (c >= '\t' && c <= '\r');
    }
}
