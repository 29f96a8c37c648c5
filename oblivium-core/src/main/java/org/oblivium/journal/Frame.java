package org.oblivium.journal;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.Sealing;

/**
 * The header of one sealed chunk on disk. Its checksum finds torn writes and lets a reader resynchronise. It is also
 * the chunk's associated data, so a chunk cannot be moved, repeated or left out unnoticed.
 *
 * @param commit the number of the commit, or of the last commit in a snapshot
 * @param index the chunk's place in the commit
 * @param last whether the chunk ends the commit
 * @param sealedBytes the length of the sealed chunk that follows
 */
record Frame(long commit, int index, boolean last, int sealedBytes) {
    static final int BYTES = 21;

    private static final int CHECKED_BYTES = BYTES - Integer.BYTES;

    byte[] encode() {
        ByteBuffer header = ByteBuffer.allocate(BYTES);
        header.putLong(commit).putInt(index).put((byte) (last ? 1 : 0)).putInt(sealedBytes);
        return header.putInt(checksum(header.array(), 0)).array();
    }

    /** The header at {@code offset}, or null if there is no valid one. */
    static @Nullable Frame decode(byte[] bytes, int offset) {
        if (bytes.length - offset < BYTES) {
            return null;
        }
        ByteBuffer header = ByteBuffer.wrap(bytes, offset, BYTES);
        Frame frame = new Frame(header.getLong(), header.getInt(), header.get() != 0, header.getInt());
        boolean plausible = frame.sealedBytes >= Sealing.OVERHEAD
                && frame.sealedBytes <= Journal.MAX_CHUNK_BYTES + Sealing.OVERHEAD;
        return plausible && header.getInt() == checksum(bytes, offset) ? frame : null;
    }

    private static int checksum(byte[] bytes, int offset) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, offset, CHECKED_BYTES);
        return (int) crc.getValue();
    }
}
