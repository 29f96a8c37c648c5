package org.oblivium.raft;

import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.zip.CRC32C;
import org.oblivium.io.Failure;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Drops the half-written entry that a crash can leave at the end of Ratis's open log segment.
 *
 * <p>A segment is a header of eight bytes, then entries, then the zeros that Ratis has preallocated. An entry is a varint
 * length, a protobuf message, and a CRC-32C of both. Ratis forgives an entry that the end of the file cuts short, but one
 * that runs into the zeros is a checksum error to it. Such an entry was never forced, so nobody was told of it.
 *
 * <p>An entry counts as torn only if what is there could begin a sound entry, and nothing but zeros follows. Its length
 * must agree with the lengths inside the message, since a damaged length could otherwise swallow the entries after it.
 */
final class TornEntry {
    private static final Logger LOG = LoggerFactory.getLogger(TornEntry.class);
    private static final int HEADER_BYTES = 8;
    private static final int MAX_VARINT_BYTES = 10;
    private static final int TERM_TAG = 0x08;
    private static final int INDEX_TAG = 0x10;

    private TornEntry() {}

    /**
     * Truncates the segment before a torn last entry. If the segment is damaged in any other way, it throws a
     * {@link Failure} and changes nothing.
     */
    static void dropFrom(Path segment) throws IOException {
        try (FileChannel file = FileChannel.open(segment, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            ByteBuffer log = ByteBuffer.allocate(Math.toIntExact(file.size()));
            while (log.position() < log.capacity()) {
                // The JDK copies through a direct buffer as large as the read, and keeps it.
                if (file.read(log.limit(Math.min(log.capacity(), log.position() + (64 << 10)))) < 0) {
                    throw new IOException("it has shrunk while it was read");
                }
            }
            int written = log.capacity();
            while (written > 0 && log.get(written - 1) == 0) {
                written--;
            }
            int start = HEADER_BYTES;
            while (start < written) {
                int length = validLength(log.slice(start, log.capacity() - start));
                if (length == 0) {
                    break;
                }
                start += length;
            }
            if (start >= written) {
                return;
            } else if (!isTorn(log.slice(start, written - start))) {
                throw new Failure("the state folder is corrupt: " + segment + " is damaged at byte " + start);
            }
            file.truncate(start).force(true);
            LOG.warn("dropped a half-written entry of {} bytes from the end of {}", written - start, segment);
        }
    }

    /** The length of the entry at the start of these bytes, or 0 if it is not whole and sound. */
    private static int validLength(ByteBuffer in) {
        try {
            long message = varint(in);
            if (message <= 0 || message > in.remaining() - Integer.BYTES) {
                return 0;
            }
            int end = in.position() + (int) message;
            return in.getInt(end) == checksum(in, end) ? end + Integer.BYTES : 0;
        } catch (BufferUnderflowException cutShort) {
            return 0;
        }
    }

    /**
     * Whether an invalid entry is one that a crash cut short. {@code in} holds that entry and all after it, up to the
     * last byte that is not zero.
     */
    private static boolean isTorn(ByteBuffer in) {
        long end;
        try {
            end = varint(in);
            end += in.position();
            // The message is a term and an index, each left out if it is zero, and then one field with a length.
            int tag = in.get();
            for (int number : new int[] {TERM_TAG, INDEX_TAG}) {
                if (tag == number) {
                    varint(in);
                    tag = in.get();
                }
            }
            if (varint(in) + in.position() != end) {
                return false;
            }
        } catch (BufferUnderflowException cutShort) {
            return true;
        }
        if (in.limit() <= end) {
            return true;
        }
        int checksumBytes = in.limit() - (int) end;
        return end > 0
                && checksumBytes < Integer.BYTES
                && ByteBuffer.allocate(Integer.BYTES)
                        .putInt(0, checksum(in, (int) end))
                        .limit(checksumBytes)
                        .equals(in.slice((int) end, checksumBytes));
    }

    /** Reads a varint, or returns -1 if it is too long. */
    private static long varint(ByteBuffer in) {
        long value = 0;
        for (int count = 0; count < MAX_VARINT_BYTES; count++) {
            byte next = in.get();
            value |= (next & 0x7fL) << (7 * count);
            if (next >= 0) {
                return value;
            }
        }
        return -1;
    }

    private static int checksum(ByteBuffer entry, int length) {
        CRC32C crc = new CRC32C();
        crc.update(entry.slice(0, length));
        return (int) crc.getValue();
    }
}
