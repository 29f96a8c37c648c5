package org.oblivium.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/** Reads what a {@link Packer} wrote. It is for bytes that have been authenticated, and throws on any others. */
public final class Unpacker {
    private final ByteBuffer in;

    public Unpacker(byte[] bytes) {
        in = ByteBuffer.wrap(bytes);
    }

    public boolean hasMore() {
        return in.hasRemaining();
    }

    public long number() {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            byte part = in.get();
            value |= (long) (part & 0x7f) << shift;
            if (part >= 0) {
                return value;
            }
        }
    }

    public int integer() {
        return Math.toIntExact(number());
    }

    public <E extends Enum<E>> E constant(E[] values) {
        return values[integer()];
    }

    public boolean flag() {
        return number() != 0;
    }

    public byte[] bytes() {
        byte[] value = new byte[Objects.checkIndex(integer(), in.remaining() + 1)];
        in.get(value);
        return value;
    }

    public String text() {
        return new String(bytes(), UTF_8);
    }

    public <T> List<T> list(Function<Unpacker, T> reader) {
        int count = Objects.checkIndex(integer(), in.remaining() + 1);
        List<T> items = new ArrayList<>(count);
        while (items.size() < count) {
            items.add(reader.apply(this));
        }
        return items;
    }

    public Map<String, String> map() {
        Map<String, String> pairs = new LinkedHashMap<>();
        for (int left = integer(); left > 0; left--) {
            pairs.put(text(), text());
        }
        return pairs;
    }
}
