package org.oblivium.proxy.lua;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.oblivium.proxy.text.Doubles;
import org.oblivium.proxy.text.Text;
import party.iroiro.luajava.Lua;
import party.iroiro.luajava.lua51.Lua51Natives;

/** A Lua stack whose strings are bytes, held in Java as one character for each. The binding's own would corrupt them. */
record LuaStack(Lua lua, Limits limits) {
    static final int MAX_DEPTH = 200;

    private static final int SPARE_SLOTS = 8;

    /** Allocating a direct buffer costs more than compiling a short string, so short ones share a buffer. */
    private static final int REUSED_BYTES = 4096;

    private static final ThreadLocal<ByteBuffer> REUSED =
            ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(REUSED_BYTES));

    /** How many copies of a string exist at worst, while it is built, or on its way into or out of Lua. */
    static final int STRING_COPIES = 5;

    /** What a library function throws to raise a Lua error. */
    static final class Raised extends RuntimeException {
        private static final long serialVersionUID = 1;

        Raised(String message) {
            super(message, null, false, false);
        }
    }

    /**
     * Pushes a string. Text that is not plain ASCII is compiled as a string constant, which is the only binary-safe
     * way.
     */
    void push(String text) {
        limits.require((long) STRING_COPIES * text.length());
        makeRoom();
        if (isPlainAscii(text)) {
            lua.push(text);
            return;
        }
        byte[] source = Text.bytes("return'"
                + text.replace("\\", "\\\\")
                        .replace("'", "\\'")
                        .replace("\n", "\\n")
                        .replace("\r", "\\r") + "'");
        ByteBuffer direct =
                source.length <= REUSED_BYTES ? REUSED.get().clear() : ByteBuffer.allocateDirect(source.length);
        lua.load(direct.put(source).flip(), "=bytes");
        lua.pCall(0, 1);
    }

    private static boolean isPlainAscii(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) == 0 || text.charAt(i) >= 0x80) {
                return false;
            }
        }
        return true;
    }

    void push(double number) {
        makeRoom();
        lua.getLuaNatives().lua_pushnumber(lua.getPointer(), number);
    }

    /** The one value that stands for JSON's null. */
    void pushNull() {
        makeRoom();
        lua.getLuaNatives().lua_pushlightuserdata(lua.getPointer(), 0);
    }

    <T> void pushList(List<? extends T> items, Consumer<T> pusher) {
        makeRoom();
        lua.createTable(items.size(), 0);
        for (int i = 0; i < items.size(); i++) {
            pusher.accept(items.get(i));
            lua.rawSetI(-2, i + 1);
        }
    }

    /** Lua does not check a push itself, and one past the end of the stack would overwrite memory. */
    void makeRoom() {
        limits.countWork();
        if (lua.getLuaNatives().lua_checkstack(lua.getPointer(), SPARE_SLOTS) == 0) {
            throw new Raised("too many results");
        }
    }

    Lua.LuaType type(int index) {
        return Objects.requireNonNullElse(lua.type(index), Lua.LuaType.NONE);
    }

    String typeName(int index) {
        return lua.getLuaNatives().luaL_typename(lua.getPointer(), index);
    }

    /** A string, or a number as Lua would print it. */
    String text(int index) {
        if (type(index) == Lua.LuaType.NUMBER) {
            return Doubles.format(lua.toNumber(index), 14);
        }
        if (type(index) != Lua.LuaType.STRING) {
            throw new Raised("bad argument #" + index + " (string expected, got " + typeName(index) + ")");
        }
        ByteBuffer view = view(index);
        limits.require((long) STRING_COPIES * view.limit());
        byte[] bytes = new byte[view.limit()];
        view.get(bytes);
        return Text.of(bytes);
    }

    /** A string's bytes where they lie, for as long as it is on the stack. */
    ByteBuffer view(int index) {
        return length(index) == 0
                ? ByteBuffer.allocate(0)
                : ((ByteBuffer) lua.getLuaNatives().luaJ_todirectbuffer(lua.getPointer(), index)).asReadOnlyBuffer();
    }

    /**
     * The length of a value. The binding's own method needs a free slot on the stack, and a call with 8,000 arguments
     * leaves none.
     */
    int length(int index) {
        return (int) ((Lua51Natives) lua.getLuaNatives()).lua_objlen(lua.getPointer(), index);
    }

    double number(int index) {
        if (!lua.isNumber(index)) {
            throw new Raised("bad argument #" + index + " (number expected, got " + typeName(index) + ")");
        }
        return lua.toNumber(index);
    }

    /** Runs {@code visitor} with each key and value of the table on top, at -2 and -1. */
    void forEachPair(Runnable visitor) {
        makeRoom();
        lua.pushNil();
        while (lua.next(-2) != 0) {
            visitor.run();
            lua.pop(1);
        }
    }

    /** Runs {@code visitor} with each of the first items of the table on top, in turn on top. */
    void forEachItem(int count, Runnable visitor) {
        makeRoom();
        for (int i = 1; i <= count; i++) {
            lua.rawGetI(-1, i);
            visitor.run();
            lua.pop(1);
        }
    }

    /** For the table on top: its count of keys, and its greatest key, or -1 if one is not a positive integer. */
    int[] shape() {
        int[] shape = new int[2];
        forEachPair(() -> {
            double key = type(-2) == Lua.LuaType.NUMBER ? lua.toNumber(-2) : 0;
            shape[0]++;
            shape[1] = shape[1] < 0 || key < 1 || key != Math.rint(key) ? -1 : Math.max(shape[1], (int) key);
        });
        return shape;
    }

    /** A table can name another many times, so what it turns into needs a bound of its own. */
    void checkSize(long bytes) {
        if (bytes > 64 << 20) {
            throw new Raised("the result is larger than 64 MiB");
        }
        limits.require(STRING_COPIES * bytes);
    }
}
