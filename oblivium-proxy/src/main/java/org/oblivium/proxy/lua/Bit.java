package org.oblivium.proxy.lua;

import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.function.IntBinaryOperator;
import java.util.function.IntUnaryOperator;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;

/** {@code bit}: operations on numbers taken as 32-bit integers. */
final class Bit {
    private Bit() {}

    static Map<String, ToIntFunction<LuaStack>> functions() {
        Map<String, ToIntFunction<LuaStack>> functions = new HashMap<>();
        Map.<String, IntUnaryOperator>of("tobit", x -> x, "bnot", x -> ~x, "bswap", Integer::reverseBytes)
                .forEach((name, operator) ->
                        functions.put(name, stack -> result(stack, operator.applyAsInt(argument(stack, 1)))));
        Map.<String, IntBinaryOperator>of(
                        "lshift",
                        (x, n) -> x << n,
                        "rshift",
                        (x, n) -> x >>> n,
                        "arshift",
                        (x, n) -> x >> n,
                        "rol",
                        Integer::rotateLeft,
                        "ror",
                        Integer::rotateRight)
                .forEach((name, operator) -> functions.put(
                        name, stack -> result(stack, operator.applyAsInt(argument(stack, 1), argument(stack, 2)))));
        Map.<String, IntBinaryOperator>of("band", (x, y) -> x & y, "bor", (x, y) -> x | y, "bxor", (x, y) -> x ^ y)
                .forEach((name, operator) -> functions.put(
                        name,
                        stack -> result(
                                stack,
                                IntStream.rangeClosed(2, stack.lua().getTop())
                                        .map(index -> argument(stack, index))
                                        .reduce(argument(stack, 1), operator))));
        functions.put("tohex", stack -> {
            int digits = stack.lua().isNone(2) ? 8 : Math.max(-8, Math.min(8, argument(stack, 2)));
            HexFormat hex = digits < 0 ? HexFormat.of().withUpperCase() : HexFormat.of();
            stack.push(hex.toHexDigits(argument(stack, 1), Math.abs(digits)));
            return 1;
        });
        return functions;
    }

    private static int argument(LuaStack stack, int index) {
        return (int) (long) Math.rint(stack.number(index));
    }

    private static int result(LuaStack stack, int value) {
        stack.push(value);
        return 1;
    }
}
