package org.oblivium.proxy.lua;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.oblivium.proxy.lua.LuaStack.Raised;
import org.oblivium.proxy.text.Text;

/**
 * {@code struct}: one field of a format, and the functions that use formats.
 *
 * @param alignment what the field's offset must be a multiple of
 */
record Struct(char code, int size, int alignment, boolean bigEndian) {
    private static final int FIELD_BYTES = 32;
    private static final Pattern OPTION = Pattern.compile("(?s)([iIc!])(\\d{0,8})|.");

    static int pack(LuaStack stack) {
        StringBuilder out = new StringBuilder();
        int argument = 2;
        for (Struct field : parse(stack)) {
            out.append("\0".repeat(field.padding(out.length())));
            switch (field.code) {
                case 'x' -> out.append('\0');
                case 's' -> out.append(stack.text(argument++)).append('\0');
                case 'c' -> {
                    String text = stack.text(argument++);
                    if (text.length() < field.size) {
                        throw new Raised("bad argument #" + argument + " to 'pack' (string too short)");
                    }
                    out.append(text, 0, field.size == 0 ? text.length() : field.size);
                }
                default -> field.write(stack.number(argument++), out);
            }
            stack.checkSize(out.length());
        }
        stack.push(out.toString());
        return 1;
    }

    static int unpack(LuaStack stack) {
        String data = stack.text(2);
        int at = stack.lua().isNoneOrNil(3) ? 0 : (int) stack.number(3) - 1;
        int base = stack.lua().getTop();
        for (Struct field : parse(stack)) {
            at += field.padding(at);
            int size = field.code == 's' ? data.indexOf(0, at) - at : field.size;
            if (field.code == 'c' && size == 0 && stack.lua().getTop() > base) {
                size = (int) stack.number(-1);
                stack.lua().pop(1);
            }
            if (at < 0 || size < 0 || size > data.length() - at) {
                throw new Raised("bad argument #2 to 'unpack' (data string too short)");
            }
            String bytes = data.substring(at, at + size);
            at += size + (field.code == 's' ? 1 : 0);
            if (field.code == 'c' || field.code == 's') {
                stack.push(bytes);
            } else if (field.code != 'x') {
                stack.push(field.read(bytes));
            }
        }
        stack.push(at + 1);
        return stack.lua().getTop() - base;
    }

    static int size(LuaStack stack) {
        int size = 0;
        for (Struct field : parse(stack)) {
            if (field.size == 0) {
                throw new Raised("bad argument #1 to 'size' (options 'c0' - 's' have undefined sizes)");
            }
            size += field.padding(size) + field.size;
        }
        stack.push(size);
        return 1;
    }

    private static List<Struct> parse(LuaStack stack) {
        String format = stack.text(1);
        stack.checkSize((long) FIELD_BYTES * format.length());
        List<Struct> fields = new ArrayList<>();
        boolean bigEndian = false;
        int alignment = 1;
        for (Matcher option = OPTION.matcher(format); option.find(); ) {
            char code = option.group().charAt(0);
            int size = option.group().length() > 1
                    ? Integer.parseInt(option.group(2))
                    : "bBxc".indexOf(code) >= 0
                            ? 1
                            : "hH".indexOf(code) >= 0
                                    ? 2
                                    : "iIf".indexOf(code) >= 0 ? 4 : "lLTd!".indexOf(code) >= 0 ? 8 : 0;
            if (code == '<' || code == '>') {
                bigEndian = code == '>';
            } else if (code == '!') {
                alignment = size;
            } else if (code == 'c' || code == 's') {
                fields.add(new Struct(code, size, 1, bigEndian));
            } else if (size > 0 && size <= 32) {
                fields.add(new Struct(code, size, Math.max(1, Math.min(size, alignment)), bigEndian));
            } else if (code != ' ') {
                throw new Raised("bad argument #1 (invalid format option '" + code + "')");
            }
        }
        return fields;
    }

    private int padding(int offset) {
        return Math.floorMod(-offset, alignment);
    }

    private void write(double number, StringBuilder out) {
        long bits = code == 'f'
                ? Float.floatToIntBits((float) number)
                : code == 'd'
                        ? Double.doubleToLongBits(number)
                        : number >= 0x1p63 ? (long) (number - 0x1p64) : (long) number;
        for (int i = 0; i < size; i++) {
            int place = bigEndian ? size - 1 - i : i;
            out.append((char) (place < Long.BYTES ? (bits >> (8 * place)) & 0xff : 0));
        }
    }

    private double read(String bytes) {
        byte[] ordered = Text.bytes(
                bigEndian ? bytes : new StringBuilder(bytes).reverse().toString());
        BigInteger value = Character.isLowerCase(code) ? new BigInteger(ordered) : new BigInteger(1, ordered);
        return code == 'f'
                ? Float.intBitsToFloat(value.intValue())
                : code == 'd' ? Double.longBitsToDouble(value.longValue()) : value.doubleValue();
    }
}
