package org.oblivium.proxy.lua;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.oblivium.proxy.lua.LuaStack.Raised;
import org.oblivium.proxy.text.Text;
import party.iroiro.luajava.Lua;

/** {@code cjson}, with its default settings. */
final class Json {
    private static final int CHARACTERS_PER_CHECK = 1 << 16;
    private static final String ESCAPED = "\"\\/\b\f\n\r\t";
    private static final String LETTERS = "\"\\/bfnrt";
    private static final Pattern NUMBER = Pattern.compile("-?\\d++(\\.\\d*+)?([eE][+-]?\\d++)?");
    private static final Pattern UNICODE = Pattern.compile("(\\\\u\\p{XDigit}{4})++");

    private final LuaStack stack;
    private final Lua lua;
    private final StringBuilder text = new StringBuilder();
    private int at;

    private Json(LuaStack stack) {
        this.stack = stack;
        lua = stack.lua();
    }

    static int encode(LuaStack stack) {
        Json json = new Json(stack);
        stack.lua().setTop(1);
        json.write(1);
        stack.push(json.text.toString());
        return 1;
    }

    static int decode(LuaStack stack) {
        Json json = new Json(stack);
        json.text.append(stack.text(1));
        json.read(1);
        if (json.peek() >= 0) {
            throw json.expected("the end");
        }
        return 1;
    }

    private void write(int depth) {
        stack.checkSize(text.length());
        switch (stack.type(-1)) {
            case STRING -> writeString(stack.text(-1));
            case BOOLEAN -> text.append(lua.toBoolean(-1));
            case NIL, LIGHTUSERDATA -> text.append("null");
            case NUMBER -> {
                if (!Double.isFinite(lua.toNumber(-1))) {
                    throw new Raised("Cannot serialise number: must not be NaN or Inf");
                }
                text.append(stack.text(-1));
            }
            case TABLE -> writeTable(depth);
            default -> throw new Raised("Cannot serialise " + stack.typeName(-1) + ": type not supported");
        }
    }

    private void writeTable(int depth) {
        if (depth > LuaStack.MAX_DEPTH) {
            throw new Raised("Cannot serialise, excessive nesting (" + depth + ")");
        }
        int[] shape = stack.shape();
        if (shape[1] > 10 && shape[1] > 2L * shape[0]) {
            throw new Raised("Cannot serialise table: excessively sparse array");
        }
        boolean array = shape[1] > 0;
        text.append(array ? '[' : '{');
        Runnable item = () -> {
            write(depth + 1);
            text.append(',');
        };
        if (array) {
            stack.forEachItem(shape[1], item);
        } else {
            stack.forEachPair(() -> {
                if (!lua.isString(-2)) {
                    throw new Raised(
                            "Cannot serialise " + stack.typeName(-2) + ": table key must be a number or string");
                }
                writeString(stack.text(-2));
                text.append(':');
                item.run();
            });
        }
        text.setLength(text.length() - Math.min(1, shape[0]));
        text.append(array ? ']' : '}');
    }

    private void writeString(String string) {
        text.append('"');
        for (int i = 0; i < string.length(); i++) {
            if (i % CHARACTERS_PER_CHECK == CHARACTERS_PER_CHECK - 1) {
                stack.checkSize(text.length());
            }
            char c = string.charAt(i);
            if (ESCAPED.indexOf(c) >= 0) {
                text.append('\\').append(LETTERS.charAt(ESCAPED.indexOf(c)));
            } else if (c < ' ' || c == 0x7f) {
                text.append("\\u").append(HexFormat.of().toHexDigits(c));
            } else {
                text.append(c);
            }
        }
        text.append('"');
    }

    private void read(int depth) {
        int first = peek();
        if (first == '"') {
            stack.push(readString());
        } else if (first == '[' || first == '{') {
            readTable(first == '{', depth);
        } else if (take("null")) {
            stack.pushNull();
        } else if (take("true") || take("false")) {
            lua.push(first == 't');
        } else {
            Matcher number = NUMBER.matcher(text).region(at, text.length());
            if (!number.lookingAt()) {
                throw expected("value");
            }
            stack.push(Double.parseDouble(number.group()));
            at = number.end();
        }
    }

    private void readTable(boolean object, int depth) {
        if (depth > LuaStack.MAX_DEPTH) {
            throw new Raised("Found too many nested data structures (" + depth + ") at character " + (at + 1));
        }
        String end = object ? "}" : "]";
        at++;
        lua.newTable();
        for (int count = 0; !take(end); lua.rawSet(-3)) {
            if (count++ > 0 && !take(",")) {
                throw expected(object ? "comma or object end" : "comma or array end");
            }
            if (!object) {
                stack.push(count);
            } else if (peek() != '"') {
                throw expected("object key string");
            } else {
                stack.push(readString());
            }
            if (object && !take(":")) {
                throw expected("colon");
            }
            read(depth + 1);
        }
    }

    private String readString() {
        StringBuilder string = new StringBuilder();
        for (at++; at < text.length() && text.charAt(at) != '"'; ) {
            if (text.charAt(at) != '\\') {
                string.append(text.charAt(at++));
            } else if (at + 1 < text.length() && LETTERS.indexOf(text.charAt(at + 1)) >= 0) {
                string.append(ESCAPED.charAt(LETTERS.indexOf(text.charAt(at + 1))));
                at += 2;
            } else {
                Matcher escapes = UNICODE.matcher(text).region(at, text.length());
                if (!escapes.lookingAt()) {
                    throw expected("value");
                }
                String units = ByteBuffer.wrap(
                                HexFormat.of().parseHex(escapes.group().replace("\\u", "")))
                        .asCharBuffer()
                        .toString();
                string.append(Text.of(units.getBytes(UTF_8)));
                at = escapes.end();
            }
        }
        if (at++ == text.length()) {
            throw new Raised("Expected value but found unexpected end of string at character " + at);
        }
        return string.toString();
    }

    private int peek() {
        while (at < text.length() && " \t\r\n".indexOf(text.charAt(at)) >= 0) {
            at++;
        }
        return at < text.length() ? text.charAt(at) : -1;
    }

    private boolean take(String word) {
        boolean there = peek() >= 0
                && text.substring(at, Math.min(text.length(), at + word.length()))
                        .equals(word);
        at += there ? word.length() : 0;
        return there;
    }

    private String nextToken() {
        int punctuation = "{}[]:,\"".indexOf(peek());
        if (punctuation >= 0) {
            return "T_"
                    + List.of("OBJ_BEGIN", "OBJ_END", "ARR_BEGIN", "ARR_END", "COLON", "COMMA", "STRING")
                            .get(punctuation);
        }
        return peek() < 0
                ? "T_END"
                : NUMBER.matcher(text).region(at, text.length()).lookingAt() ? "T_NUMBER" : "invalid token";
    }

    private Raised expected(String what) {
        return new Raised("Expected " + what + " but found " + nextToken() + " at character " + (at + 1));
    }
}
