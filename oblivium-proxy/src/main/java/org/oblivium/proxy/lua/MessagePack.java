package org.oblivium.proxy.lua;

import java.math.BigInteger;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import org.oblivium.proxy.lua.LuaStack.Raised;
import org.oblivium.proxy.text.Text;
import party.iroiro.luajava.Lua;

/** {@code cmsgpack}. */
final class MessagePack {
    /** A table that lies deeper is packed as nil, which is also what ends a cycle. */
    private static final int MAX_PACKED_DEPTH = 16;

    private final LuaStack stack;
    private final Lua lua;
    private final StringBuilder out = new StringBuilder();

    private MessagePack(LuaStack stack) {
        this.stack = stack;
        lua = stack.lua();
    }

    static int pack(LuaStack stack) {
        MessagePack packer = new MessagePack(stack);
        for (int i = 1, count = stack.lua().getTop(); i <= count; i++) {
            stack.lua().pushValue(i);
            packer.write(0);
        }
        stack.push(packer.out.toString());
        return 1;
    }

    static int unpack(LuaStack stack) {
        return unpack(stack, 0, Integer.MAX_VALUE, false);
    }

    /** {@code withOffset} puts the offset of what is left, or -1, before the values. */
    static int unpack(LuaStack stack, int offset, int limit, boolean withOffset) {
        ByteBuffer in = ByteBuffer.wrap(Text.bytes(stack.text(1)));
        if (offset < 0 || offset > in.limit()) {
            throw new Raised("Start offset " + offset + " greater than input length " + in.limit() + ".");
        }
        int count = 0;
        try {
            for (in.position(offset); in.hasRemaining() && count < limit; count++) {
                new MessagePack(stack).read(in, 0);
            }
        } catch (BufferUnderflowException e) {
            throw new Raised("Missing bytes in input.");
        }
        if (withOffset) {
            stack.push(in.hasRemaining() ? in.position() : -1);
            stack.lua().insert(- ++count);
        }
        return count;
    }

    private void write(int depth) {
        stack.checkSize(out.length());
        switch (depth >= MAX_PACKED_DEPTH && lua.isTable(-1) ? Lua.LuaType.NIL : stack.type(-1)) {
            case BOOLEAN -> put(lua.toBoolean(-1) ? 0xc3 : 0xc2, 0, 0);
            case NUMBER -> writeNumber(lua.toNumber(-1));
            case STRING -> {
                int length = lua.rawLength(-1);
                if (length >= 32 && length < 256) {
                    put(0xd9, length, 1);
                } else {
                    putLength(length, 0xa0, 32, 0xda);
                }
                out.append(stack.text(-1));
            }
            case TABLE -> {
                int[] shape = stack.shape();
                putLength(shape[0], shape[0] == shape[1] ? 0x90 : 0x80, 16, shape[0] == shape[1] ? 0xdc : 0xde);
                if (shape[0] == shape[1]) {
                    stack.forEachItem(shape[0], () -> write(depth + 1));
                } else {
                    stack.forEachPair(() -> {
                        lua.pushValue(-2);
                        write(depth + 1);
                        lua.pop(1);
                        write(depth + 1);
                    });
                }
            }
            default -> put(0xc0, 0, 0);
        }
    }

    private void writeNumber(double number) {
        long whole = (long) number;
        if (number != Math.rint(number) || Math.abs(number) >= 0x1p63) {
            boolean single = (float) number == number;
            put(
                    single ? 0xca : 0xcb,
                    single ? Float.floatToIntBits((float) number) : Double.doubleToLongBits(number),
                    single ? 4 : 8);
        } else if (whole >= -32 && whole < 128) {
            put((int) whole & 0xff, 0, 0);
        } else {
            int bits = Long.SIZE - Long.numberOfLeadingZeros(whole < 0 ? ~whole << 1 : whole);
            int size = bits <= 8 ? 0 : bits <= 16 ? 1 : bits <= 32 ? 2 : 3;
            put((whole < 0 ? 0xd0 : 0xcc) + size, whole, 1 << size);
        }
    }

    private void putLength(int length, int small, int smallLimit, int large) {
        if (length < smallLimit) {
            put(small | length, 0, 0);
        } else {
            put(length < 1 << 16 ? large : large + 1, length, length < 1 << 16 ? 2 : 4);
        }
    }

    private void put(int code, long value, int bytes) {
        out.append((char) code);
        for (int i = bytes - 1; i >= 0; i--) {
            out.append((char) ((value >> (8 * i)) & 0xff));
        }
    }

    private void read(ByteBuffer in, int depth) {
        stack.makeRoom();
        int code = Byte.toUnsignedInt(in.get());
        if (depth > LuaStack.MAX_DEPTH) {
            throw new Raised("Too many nested data structures in input.");
        }
        switch (code < 0x80 || code >= 0xe0 ? 0 : code < 0xa0 ? code & 0xf0 : code < 0xc0 ? 0xa0 : code) {
            case 0 -> stack.push((byte) code);
            case 0x80, 0x90 -> readTable(in, code & 15, code < 0x90, depth);
            case 0xa0 -> readString(in, code & 31);
            case 0xc0 -> lua.pushNil();
            case 0xc2, 0xc3 -> lua.push(code == 0xc3);
            case 0xca -> stack.push(in.getFloat());
            case 0xcb -> stack.push(in.getDouble());
            case 0xcc, 0xcd, 0xce, 0xcf -> stack.push(new BigInteger(1, take(in, 1L << (code & 3))).doubleValue());
            case 0xd0, 0xd1, 0xd2, 0xd3 -> stack.push(new BigInteger(take(in, 1L << (code & 3))).doubleValue());
            case 0xd9, 0xda, 0xdb -> readString(in, new BigInteger(1, take(in, 1L << (code - 0xd9))).longValue());
            case 0xdc, 0xdd, 0xde, 0xdf ->
                readTable(in, new BigInteger(1, take(in, 2L << (code & 1))).longValue(), code >= 0xde, depth);
            default -> throw new Raised("Bad data format in input.");
        }
    }

    private void readString(ByteBuffer in, long length) {
        stack.push(Text.of(take(in, length)));
    }

    private void readTable(ByteBuffer in, long count, boolean map, int depth) {
        lua.newTable();
        for (int i = 1; i <= count; i++) {
            if (map) {
                read(in, depth + 1);
            } else {
                stack.push(i);
            }
            // Lua would raise this itself, by a jump across Java's frames.
            if (lua.isNil(-1) || (stack.type(-1) == Lua.LuaType.NUMBER && Double.isNaN(lua.toNumber(-1)))) {
                throw new Raised("table index is nil or NaN");
            }
            read(in, depth + 1);
            lua.rawSet(-3);
        }
    }

    private static byte[] take(ByteBuffer in, long length) {
        byte[] bytes = new byte[(int) Math.min(length, in.remaining() + 1L)];
        in.get(bytes);
        return bytes;
    }
}
