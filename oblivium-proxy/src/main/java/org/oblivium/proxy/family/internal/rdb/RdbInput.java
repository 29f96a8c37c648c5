package org.oblivium.proxy.family.internal.rdb;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.oblivium.proxy.command.Errors;
import org.oblivium.proxy.keyspace.internal.Allowance;
import org.oblivium.proxy.text.Text;

/** Reads a payload of Redis's {@code DUMP}, with the compact encodings that it may hold. */
public final class RdbInput {
    private static final int FOOTER_BYTES = 10;

    /** The heap that an element takes besides its bytes, as it is unpacked and listed. */
    private static final int ELEMENT_BYTES = 64;

    private static final int MAX_UNPACKED_BYTES = 256 << 20;

    private final ByteBuffer in;
    private final Allowance allowance;

    private RdbInput(byte[] bytes, int length, Allowance allowance) {
        this.allowance = allowance;
        in = ByteBuffer.wrap(bytes, 0, length).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Checks the footer, and refuses any payload that {@code reader} runs off the end of. */
    public static <T> T parse(byte[] payload, Allowance allowance, Function<RdbInput, T> reader) {
        ByteBuffer all = ByteBuffer.wrap(payload).order(ByteOrder.LITTLE_ENDIAN);
        int length = payload.length - FOOTER_BYTES;
        if (length < 0
                || all.getChar(length) > RdbOutput.VERSION
                || all.getLong(length + 2) != RdbOutput.checksum(payload, length + 2)) {
            throw Errors.err("DUMP payload version or checksum are wrong");
        }
        try {
            return reader.apply(new RdbInput(payload, length, allowance));
        } catch (BufferUnderflowException
                | IndexOutOfBoundsException
                | IllegalArgumentException
                | NoSuchElementException e) {
            throw Errors.err("Bad data format");
        }
    }

    public static void require(boolean wellFormed) {
        if (!wellFormed) {
            throw new IllegalArgumentException();
        }
    }

    /** The bytes that repeat a listpack element's length after it. */
    static int backLengthBytes(int length) {
        return length <= 127 ? 1 : length < 16_383 ? 2 : length < 2_097_151 ? 3 : length < 268_435_455 ? 4 : 5;
    }

    public boolean hasMore() {
        return in.hasRemaining();
    }

    public int readByte() {
        return Byte.toUnsignedInt(in.get());
    }

    public byte[] readRaw(long length) {
        require(length >= 0 && length <= in.remaining());
        allowance.use(length);
        byte[] bytes = new byte[(int) length];
        in.get(bytes);
        return bytes;
    }

    /** A signed little-endian number. */
    public long readSigned(int bytes) {
        long value = 0;
        for (int i = 0; i < bytes; i++) {
            value = value >>> 8 | (long) in.get() << 56;
        }
        return value >> (Long.SIZE - 8 * bytes);
    }

    public long readLength() {
        int first = readByte();
        require(first <= 0x81);
        return first < 0x40
                ? first
                : first < 0x80
                        ? (first & 0x3f) << 8 | readByte()
                        : first == 0x80
                                ? Integer.toUnsignedLong(Integer.reverseBytes(in.getInt()))
                                : Long.reverseBytes(in.getLong());
    }

    public byte[] readString() {
        int first = Byte.toUnsignedInt(in.get(in.position()));
        if (first < 0xc0) {
            return readRaw(readLength());
        }
        require(readByte() <= 0xc3);
        return first < 0xc3 ? Text.bytes(readSigned(1 << (first & 3))) : readCompressed(readLength(), readLength());
    }

    /** A count, and then that many of something. */
    public <T> List<T> readList(Supplier<T> item) {
        List<T> items = new ArrayList<>();
        for (long count = readLength(); count != 0; count--) {
            allowance.use(ELEMENT_BYTES);
            items.add(item.get());
        }
        return items;
    }

    public List<byte[]> readIntset() {
        RdbInput set = nested();
        int size = set.in.getInt();
        require(size == 2 || size == 4 || size == 8);
        allowance.use((long) ELEMENT_BYTES * set.in.remaining() / size);
        return Stream.generate(() -> Text.bytes(set.readSigned(size)))
                .limit(set.in.getInt())
                .toList();
    }

    public List<byte[]> readListpack() {
        RdbInput pack = nested();
        pack.readRaw(6);
        List<byte[]> elements = new ArrayList<>();
        for (int start = pack.in.position(), code; (code = pack.readByte()) != 0xff; start = pack.in.position()) {
            require(code <= 0xf4);
            allowance.use(ELEMENT_BYTES);
            elements.add(
                    code < 0x80
                            ? Text.bytes(code)
                            : code < 0xc0
                                    ? pack.readRaw(code & 0x3f)
                                    : code < 0xe0
                                            ? Text.bytes((code << 8 | pack.readByte()) << 19 >> 19)
                                            : code < 0xf0
                                                    ? pack.readRaw((code & 15) << 8 | pack.readByte())
                                                    : code == 0xf0
                                                            ? pack.readRaw(pack.in.getInt())
                                                            : Text.bytes(
                                                                    pack.readSigned(code == 0xf4 ? 8 : code - 0xef)));
            pack.readRaw(backLengthBytes(pack.in.position() - start));
        }
        return elements;
    }

    /** What Redis used before listpacks. */
    public List<byte[]> readZiplist() {
        RdbInput list = nested();
        list.readRaw(10);
        List<byte[]> elements = new ArrayList<>();
        for (int previous; (previous = list.readByte()) != 0xff; ) {
            allowance.use(ELEMENT_BYTES);
            list.readRaw(previous == 0xfe ? 4 : 0);
            int code = Byte.toUnsignedInt(list.in.get(list.in.position()));
            elements.add(
                    code <= 0x80
                            ? list.readRaw(list.readLength())
                            : Text.bytes(
                                    switch (list.readByte()) {
                                        case 0xc0 -> list.readSigned(2);
                                        case 0xd0 -> list.readSigned(4);
                                        case 0xe0 -> list.readSigned(8);
                                        case 0xf0 -> list.readSigned(3);
                                        case 0xfe -> list.readSigned(1);
                                        default -> (code & 15) - 1L;
                                    }));
        }
        return elements;
    }

    private RdbInput nested() {
        byte[] bytes = readString();
        return new RdbInput(bytes, bytes.length, allowance);
    }

    /** LZF: runs of literals, and references back into the output. */
    private byte[] readCompressed(long packedBytes, long length) {
        require(packedBytes >= 0
                && packedBytes <= in.remaining()
                && length >= 0
                && length <= Math.min(MAX_UNPACKED_BYTES, 88 * packedBytes));
        allowance.use(length);
        byte[] out = new byte[(int) length];
        for (int at = 0; at < length; ) {
            int code = readByte();
            if (code < 32) {
                in.get(out, at, code + 1);
                at += code + 1;
                continue;
            }
            int count = 2 + (code >> 5) + (code >> 5 == 7 ? readByte() : 0);
            for (int distance = 1 + ((code & 31) << 8 | readByte()); count > 0; count--, at++) {
                out[at] = out[at - distance];
            }
        }
        return out;
    }
}
