package org.oblivium.store;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Failure;

/**
 * The first three pages of a volume: its shape, and two copies of the fence. The copies are written in turn and each
 * has a sequence number and a checksum, so a write that is torn leaves the fence before it.
 *
 * @param sequence how many fences have been written
 */
record VolumeHeader(long sequence, byte @Nullable [] fence) {
    static final int PAGE_BYTES = 4096;
    static final int BYTES = 3 * PAGE_BYTES;
    static final VolumeHeader BLANK = new VolumeHeader(0, null);

    private static final byte[] MAGIC = "oblivium volume\n".getBytes(US_ASCII);
    private static final int VERSION = 1;
    private static final int COPY_BYTES = 256;
    private static final int CHECKED_BYTES = COPY_BYTES - Integer.BYTES;

    static ByteBuffer shape(int slotBytes, long slots) {
        return ByteBuffer.allocate(PAGE_BYTES)
                .put(MAGIC)
                .putInt(VERSION)
                .putInt(slotBytes)
                .putLong(slots)
                .clear();
    }

    /** @throws Failure unless the bytes are all zero, or the header of a volume of this shape */
    static VolumeHeader parse(byte[] bytes, int slotBytes, long slots, String what) {
        if (!Arrays.equals(bytes, 0, MAGIC.length, MAGIC, 0, MAGIC.length)) {
            if (Arrays.equals(bytes, new byte[BYTES])) {
                return BLANK;
            }
            throw foreign(what);
        }
        ByteBuffer in = ByteBuffer.wrap(bytes).position(MAGIC.length);
        Failure.checkVersion(what, in.getInt(), VERSION);
        if (in.getInt() != slotBytes || in.getLong() != slots) {
            throw new Failure(what + " was made for another scheme or geometry; use its state folder, or another path");
        }
        VolumeHeader first = copy(bytes, PAGE_BYTES);
        VolumeHeader second = copy(bytes, 2 * PAGE_BYTES);
        return first.sequence > second.sequence ? first : second;
    }

    static Failure foreign(String what) {
        return new Failure(what + " holds other data, which will not be overwritten; name a new file, or a device"
                + " whose first " + BYTES + " bytes are zero");
    }

    private static VolumeHeader copy(byte[] bytes, int at) {
        ByteBuffer in = ByteBuffer.wrap(bytes).position(at);
        long sequence = in.getLong();
        int length = Byte.toUnsignedInt(in.get());
        if (in.getInt(at + CHECKED_BYTES) != checksum(bytes, at)) {
            return BLANK;
        }
        return new VolumeHeader(sequence, Arrays.copyOfRange(bytes, in.position(), in.position() + length));
    }

    /** Where this copy of the fence belongs. */
    long offset() {
        return (1 + (sequence & 1)) * PAGE_BYTES;
    }

    ByteBuffer encode() {
        byte[] bytes = requireNonNull(fence);
        ByteBuffer out = ByteBuffer.allocate(COPY_BYTES)
                .putLong(sequence)
                .put((byte) bytes.length)
                .put(bytes);
        return out.putInt(CHECKED_BYTES, checksum(out.array(), 0)).clear();
    }

    private static int checksum(byte[] bytes, int at) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, at, CHECKED_BYTES);
        return (int) crc.getValue();
    }
}
