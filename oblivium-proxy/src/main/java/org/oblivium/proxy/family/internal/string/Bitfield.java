package org.oblivium.proxy.family.internal.string;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.oblivium.proxy.command.Errors;
import org.oblivium.proxy.command.Invocation;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.command.internal.KeyRights;
import org.oblivium.proxy.keyspace.Key;
import org.oblivium.proxy.keyspace.StringValue;

/**
 * One operation of {@code BITFIELD}.
 *
 * @param verb {@code get}, {@code set} or {@code incrby}
 * @param overflow {@code wrap}, {@code sat} or {@code fail}
 */
record Bitfield(String verb, boolean signed, int width, long offset, long operand, String overflow) {
    static Reply run(Invocation call) {
        List<Bitfield> operations = parse(call);
        int reach = operations.stream()
                .filter(operation -> !operation.verb.equals("get"))
                .mapToInt(Bitfield::to)
                .max()
                .orElse(0);
        if (reach > 0 && call.command().has(Flag.READONLY)) {
            throw Errors.err("BITFIELD_RO only supports the GET subcommand");
        }
        Key key = call.key(1);
        StringValue value = key.string();
        operations.forEach(operation -> value.prefetch(operation.from(), Math.min(operation.to(), value.length())));
        boolean changed = reach > value.length();
        if (changed) {
            value.write(reach - 1L, new byte[1]);
        }
        List<Reply> replies = new ArrayList<>();
        for (Bitfield operation : operations) {
            byte[] before = Bitmaps.padded(value, operation.from(), operation.to());
            byte[] after = before.clone();
            replies.add(operation.apply(after));
            if (!Arrays.equals(before, after)) {
                value.write(operation.from(), after);
                changed = true;
            }
        }
        if (changed) {
            call.announce('$', "setbit", key);
        }
        return Reply.array(replies);
    }

    private static List<Bitfield> parse(Invocation call) {
        List<Bitfield> operations = new ArrayList<>();
        String overflow = "wrap";
        for (int i = 2; i < call.count(); ) {
            String verb = call.option(i);
            int words = Map.of("get", 3, "set", 4, "incrby", 4, "overflow", 2).getOrDefault(verb, call.count());
            if (i + words > call.count()) {
                throw Errors.syntax();
            }
            if (verb.equals("overflow")) {
                overflow = call.option(i + 1);
                if (!List.of("wrap", "sat", "fail").contains(overflow)) {
                    throw Errors.err("Invalid OVERFLOW type specified");
                }
            } else {
                String type = call.text(i + 1);
                int width = type.matches("[iu][1-9]\\d?") ? Integer.parseInt(type.substring(1)) : Integer.MAX_VALUE;
                if (width > (type.startsWith("i") ? 64 : 63)) {
                    throw Errors.err(
                            "Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.");
                }
                operations.add(new Bitfield(
                        verb,
                        type.startsWith("i"),
                        width,
                        Bitmaps.offset(call, i + 2, width),
                        words == 4 ? call.integer(i + 3) : 0,
                        overflow));
            }
            i += words;
        }
        return operations;
    }

    private int from() {
        return (int) (offset / 8);
    }

    private int to() {
        return (int) ((offset + width + 7) / 8);
    }

    /** Carries the operation out on the bytes that hold the field. */
    private Reply apply(byte[] bytes) {
        long bits = 0;
        for (int i = 0; i < width; i++) {
            bits = bits << 1 | Bitmaps.bitOf(bytes, offset % 8 + i);
        }
        long old = fit(bits);
        if (verb.equals("get")) {
            return Reply.of(old);
        }
        BigInteger exact = verb.equals("incrby")
                ? BigInteger.valueOf(old).add(BigInteger.valueOf(operand))
                : new BigInteger(signed ? Long.toString(operand) : Long.toUnsignedString(operand));
        long result = fit(exact.longValue());
        if (!exact.equals(BigInteger.valueOf(result)) && !overflow.equals("wrap")) {
            if (overflow.equals("fail")) {
                return Reply.NULL;
            }
            long max = (1L << (signed ? width - 1 : width)) - 1;
            result = exact.signum() > 0 ? max : signed ? -max - 1 : 0;
        }
        for (int i = 0; i < width; i++) {
            Bitmaps.setBit(bytes, offset % 8 + i, result >> (width - 1 - i) & 1);
        }
        return Reply.of(verb.equals("set") ? old : result);
    }

    /** The number that the lowest bits stand for. */
    private long fit(long bits) {
        int spare = Long.SIZE - width;
        return signed ? bits << spare >> spare : bits << spare >>> spare;
    }

    /** A {@code BITFIELD} that only gets fields needs no right to write. */
    static KeyRights rights(byte[][] words) {
        return KeyRights.hasOption(words, 2, "set") || KeyRights.hasOption(words, 2, "incrby")
                ? KeyRights.UPDATES
                : KeyRights.READS;
    }
}
