package org.oblivium.proxy.lua;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.oblivium.proxy.lua.LuaStack.Raised;
import org.oblivium.proxy.text.Text;

/**
 * Bounds the memory of Lua's {@code ..} operator, by inserting a call of the sandbox's check before each one in
 * compiled code.
 *
 * <p>One instruction joins up to 200 strings, and the binding offers no allocator that could refuse it. The check gets
 * the first operand's register and the count of operands. The input is what {@code string.dump} gave in this process.
 */
final class ConcatGuard {
    /** No script can declare a variable of this name. */
    static final String CHECK = "(join)";

    private static final int HEADER_BYTES = 12;
    private static final int MAX_REGISTERS = 250;
    private static final int MAX_OPERAND = (1 << 18) - 1;
    private static final int NO_JUMP = MAX_OPERAND >> 1;
    private static final int ADDED = 4;

    private static final int LOADK = 1;
    private static final int GETGLOBAL = 5;
    private static final int CONCAT = 21;
    private static final int JMP = 22;
    private static final int CALL = 28;
    private static final int FORLOOP = 31;
    private static final int FORPREP = 32;
    private static final int SETLIST = 34;

    private static final int BOOLEAN = 1;
    private static final int NUMBER = 3;
    private static final int STRING = 4;

    private final ByteBuffer in;
    private final ByteBuf out;

    private ConcatGuard(ByteBuffer in) {
        this.in = in.order(ByteOrder.LITTLE_ENDIAN);
        out = Unpooled.buffer(in.limit());
    }

    /** Takes a dumped function, and returns it with the checks. */
    static int guard(LuaStack stack) {
        stack.limits().require(2L * LuaStack.STRING_COPIES * stack.length(1));
        ConcatGuard guard = new ConcatGuard(stack.view(1));
        // The binding has only little-endian builds. Byte 8 is the size of a size_t.
        require(guard.in.get(6) == 1 && guard.in.get(8) == Long.BYTES);
        guard.copy(HEADER_BYTES);
        guard.function();
        stack.push(guard.out.toString(ISO_8859_1));
        return 1;
    }

    private void function() {
        copyString();
        copy(2 * Integer.BYTES + 3);
        int registers = Byte.toUnsignedInt(in.get());
        int[] code = integers();
        int[] moved = moved(code);
        int constants = in.getInt();
        List<Integer> numbers = new ArrayList<>();

        int registersAt = out.writerIndex();
        out.writeByte(0).writeIntLE(moved[code.length]);
        for (int i = 0; i < code.length; i++) {
            if (moved[i + 1] - moved[i] > 1) {
                registers = Math.max(registers, addCheck(code[i], constants, numbers));
            }
            out.writeIntLE(rejumped(code, i, moved));
            if (hasDataWord(code[i])) {
                out.writeIntLE(code[++i]);
            }
        }
        require(registers <= MAX_REGISTERS && (numbers.isEmpty() || constants + numbers.size() <= MAX_OPERAND));
        out.setByte(registersAt, registers);

        out.writeIntLE(constants + 1 + numbers.size());
        for (int i = 0; i < constants; i++) {
            copyConstant();
        }
        out.writeByte(STRING).writeLongLE(CHECK.length() + 1L).writeBytes(Text.bytes(CHECK + '\0'));
        numbers.forEach(number -> out.writeByte(NUMBER).writeDoubleLE(number));
        for (int left = copyCount(); left > 0; left--) {
            function();
        }
        debugInformation(moved);
    }

    /** For each instruction, its new position or that of the check before it. The last element is the new length. */
    private static int[] moved(int[] code) {
        int[] moved = new int[code.length + 1];
        boolean data = false;
        for (int i = 0; i < code.length; i++) {
            moved[i + 1] = moved[i] + 1 + (!data && operation(code[i]) == CONCAT ? ADDED : 0);
            data = !data && hasDataWord(code[i]);
        }
        return moved;
    }

    /** The operands are the highest registers in use, so the call goes above them. Returns the registers it needs. */
    private int addCheck(int join, int constants, List<Integer> numbers) {
        int first = join >>> 23;
        int free = ((join >>> 14) & 0x1ff) + 1;
        out.writeIntLE(GETGLOBAL | free << 6 | constants << 14);
        int register = free;
        for (Integer number : List.of(first + 1, free - first)) {
            if (!numbers.contains(number)) {
                numbers.add(number);
            }
            out.writeIntLE(LOADK | ++register << 6 | (constants + 1 + numbers.indexOf(number)) << 14);
        }
        out.writeIntLE(CALL | free << 6 | 1 << 14 | 3 << 23);
        return register + 1;
    }

    private static int rejumped(int[] code, int index, int[] moved) {
        int operation = operation(code[index]);
        if (operation != JMP && operation != FORLOOP && operation != FORPREP) {
            return code[index];
        }
        int distance = moved[index + 1 + (code[index] >>> 14) - NO_JUMP] - moved[index + 1];
        require(Math.abs(distance) <= NO_JUMP);
        return (code[index] & 0x3fff) | (distance + NO_JUMP) << 14;
    }

    private void debugInformation(int[] moved) {
        int[] lines = integers();
        out.writeIntLE(moved[lines.length]);
        for (int i = 0; i < lines.length; i++) {
            for (int copies = moved[i + 1] - moved[i]; copies > 0; copies--) {
                out.writeIntLE(lines[i]);
            }
        }
        for (int locals = copyCount(); locals > 0; locals--) {
            copyString();
            out.writeIntLE(moved[in.getInt()]).writeIntLE(moved[in.getInt()]);
        }
        for (int upvalues = copyCount(); upvalues > 0; upvalues--) {
            copyString();
        }
    }

    private static int operation(int instruction) {
        return instruction & 0x3f;
    }

    /** In a very long table constructor, an operand takes the place of the next instruction. */
    private static boolean hasDataWord(int instruction) {
        return operation(instruction) == SETLIST && ((instruction >>> 14) & 0x1ff) == 0;
    }

    private int[] integers() {
        int[] values = new int[in.getInt()];
        Arrays.setAll(values, unused -> in.getInt());
        return values;
    }

    private void copyConstant() {
        byte type = in.get();
        out.writeByte(type);
        if (type == STRING) {
            copyString();
        } else {
            copy(type == NUMBER ? Double.BYTES : type == BOOLEAN ? 1 : 0);
        }
    }

    private void copyString() {
        copy(Long.BYTES + Math.toIntExact(in.getLong(in.position())));
    }

    private int copyCount() {
        int count = in.getInt();
        out.writeIntLE(count);
        return count;
    }

    private void copy(int bytes) {
        out.writeBytes(in.slice(in.position(), bytes));
        in.position(in.position() + bytes);
    }

    private static void require(boolean fits) {
        if (!fits) {
            throw new Raised("function or expression too complex");
        }
    }
}
