package org.oblivium.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/** Builds a compact record of numbers, bytes and text, for {@link Unpacker} to read in the same order. */
public final class Packer {
    /** A long record is kept in pieces, since a buffer that doubles would need three times its size in unbroken heap. */
    private static final int PIECE_BYTES = 256 << 10;

    private final List<byte[]> filled = new ArrayList<>(0);
    private int filledBytes;
    private byte[] buffer = new byte[64];
    private int used;

    /** Seven bits to a byte, lowest first, so small numbers are short. A negative one takes ten bytes. */
    public Packer number(long value) {
        long rest = value;
        for (; rest >>> 7 != 0; rest >>>= 7) {
            put((byte) (rest | 0x80));
        }
        put((byte) rest);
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
        number(value.length);
        for (int done = 0; done < value.length; ) {
            makeRoom();
            int count = Math.min(value.length - done, buffer.length - used);
            System.arraycopy(value, done, buffer, used, count);
            used += count;
            done += count;
        }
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
        return Math.addExact(filledBytes, used);
    }

    public byte[] toBytes() {
        ByteBuffer all = ByteBuffer.allocate(size());
        filled.forEach(all::put);
        return all.put(buffer, 0, used).array();
    }

    private void put(byte value) {
        makeRoom();
        buffer[used++] = value;
    }

    /** Makes room for at least one byte. */
    private void makeRoom() {
        if (used == PIECE_BYTES) {
            filledBytes = size();
            filled.add(buffer);
            buffer = new byte[PIECE_BYTES];
            used = 0;
        } else if (used == buffer.length) {
            buffer = Arrays.copyOf(buffer, 4 * used);
        }
    }
}
