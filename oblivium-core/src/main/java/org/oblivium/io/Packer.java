package org.oblivium.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.function.BiConsumer;

/** Builds a compact record of numbers, bytes and text, for {@link Unpacker} to read in the same order. */
public final class Packer {
    private byte[] buffer = new byte[64];
    private int size;

    /** Seven bits to a byte, lowest first, so small numbers are short. A negative one takes ten bytes. */
    public Packer number(long value) {
        room(10);
        long rest = value;
        for (; rest >>> 7 != 0; rest >>>= 7) {
            buffer[size++] = (byte) (rest | 0x80);
        }
        buffer[size++] = (byte) rest;
        return this;
    }

    /** By its place, so an enum that is stored may only grow at its end. */
    @SuppressWarnings("EnumOrdinal")
    public Packer constant(Enum<?> value) {
        return number(value.ordinal());
    }

    public Packer flag(boolean value) {
        return number(value ? 1 : 0);
    }

    public Packer bytes(byte[] value) {
        number(value.length).room(value.length);
        System.arraycopy(value, 0, buffer, size, value.length);
        size += value.length;
        return this;
    }

    public Packer text(String value) {
        return bytes(value.getBytes(UTF_8));
    }

    public <T> Packer list(Collection<? extends T> items, BiConsumer<Packer, T> writer) {
        number(items.size());
        items.forEach(item -> writer.accept(this, item));
        return this;
    }

    public Packer map(Map<String, String> pairs) {
        number(pairs.size());
        pairs.forEach((name, value) -> text(name).text(value));
        return this;
    }

    public int size() {
        return size;
    }

    public byte[] toBytes() {
        return Arrays.copyOf(buffer, size);
    }

    private void room(int more) {
        if (buffer.length - size < more) {
            buffer = Arrays.copyOf(buffer, Math.max(Math.addExact(size, more), size + Math.min(size, 64 << 20)));
        }
    }
}
