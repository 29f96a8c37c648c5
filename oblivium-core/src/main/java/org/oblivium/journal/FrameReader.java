package org.oblivium.journal;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.RingSealer;
import org.oblivium.io.Failure;
import org.oblivium.spi.Sealing;

/** Reads the commits of one journal file, in order. */
final class FrameReader implements AutoCloseable {
    private static final int BUFFER_BYTES = 1 << 20;

    /** A commit up to this size is kept in memory while it is checked. */
    static final int MAX_HELD_BYTES = 4 << 20;

    private final JournalFile file;
    private final RingSealer sealer;
    private final FileChannel channel;
    private final byte[] sealed = new byte[Journal.MAX_CHUNK_BYTES + Sealing.OVERHEAD];
    private InputStream in;
    private long position = JournalFile.HEAD_BYTES;
    private long intactBytes = JournalFile.HEAD_BYTES;
    private int nextIndex;

    FrameReader(JournalFile file, RingSealer sealer) throws IOException {
        this.file = file;
        this.sealer = sealer;
        try (InputStream head = Files.newInputStream(file.path())) {
            file.checkHead(head.readNBytes(JournalFile.HEAD_BYTES));
        }
        channel = FileChannel.open(file.path());
        in = streamFrom(channel, position);
    }

    private static InputStream streamFrom(FileChannel channel, long start) throws IOException {
        return new BufferedInputStream(Channels.newInputStream(channel.position(start)), BUFFER_BYTES);
    }

    /**
     * The chunks of the next commit, or null if the file ends or is damaged before the commit does. Take them all before
     * the next call. A large commit is read twice, first to see that it is whole, so that it is never in memory at once.
     */
    @Nullable
    Iterator<byte[]> readCommit(long commit) throws IOException {
        long start = position;
        List<byte[]> chunks = new ArrayList<>();
        do {
            byte[] chunk = readChunk(commit);
            if (chunk == null) {
                return null;
            } else if (position - start <= MAX_HELD_BYTES) {
                chunks.add(chunk);
            }
        } while (nextIndex != 0);
        return position - start <= MAX_HELD_BYTES ? chunks.iterator() : streamCommit(commit, start);
    }

    private Iterator<byte[]> streamCommit(long commit, long start) throws IOException {
        long end = position;
        position = start;
        in = streamFrom(channel, start);
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return position < end;
            }

            @Override
            public byte[] next() {
                return requireChunk(commit);
            }
        };
    }

    /** A snapshot's chunks, read as they are needed. Any damage is a failure. */
    Iterator<byte[]> streamSnapshot() {
        return new Iterator<>() {
            // A snapshot ends in an empty last chunk, which is checked and not passed on.
            private byte[] ahead = requireChunk(file.number());

            @Override
            public boolean hasNext() {
                return nextIndex != 0;
            }

            @Override
            public byte[] next() {
                byte[] chunk = ahead;
                ahead = requireChunk(file.number());
                return chunk;
            }
        };
    }

    private byte[] requireChunk(long commit) {
        try {
            byte[] chunk = readChunk(commit);
            if (chunk == null) {
                throw file.damaged("it is cut short or altered at byte " + position);
            }
            return chunk;
        } catch (IOException e) {
            throw Failure.of("cannot read " + file.path(), e);
        }
    }

    /** Where the last whole commit ends. */
    long intactBytes() {
        return intactBytes;
    }

    /** Whether a commit after {@code commit} begins in the rest of the file. A torn write leaves none. */
    boolean holdsCommitAfter(long commit) throws IOException {
        for (long start = intactBytes; start < channel.size(); start += BUFFER_BYTES) {
            byte[] window = Channels.newInputStream(channel.position(start)).readNBytes(BUFFER_BYTES + Frame.BYTES);
            for (int offset = 0; offset < window.length; offset++) {
                // No commit number has its top byte set, which spares most of an old log's remains a closer look.
                Frame frame = window[offset] == 0 ? Frame.decode(window, offset) : null;
                if (frame != null && frame.commit() > commit) {
                    return true;
                }
            }
        }
        return false;
    }

    private byte @Nullable [] readChunk(long commit) throws IOException {
        byte[] header = in.readNBytes(Frame.BYTES);
        Frame frame = Frame.decode(header, 0);
        if (frame == null
                || frame.commit() != commit
                || frame.index() != nextIndex
                || in.readNBytes(sealed, 0, frame.sealedBytes()) < frame.sealedBytes()) {
            return null;
        }
        byte[] chunk = sealer.open(sealed, 0, frame.sealedBytes(), header);
        if (chunk != null) {
            position += Frame.BYTES + frame.sealedBytes();
            nextIndex = frame.last() ? 0 : nextIndex + 1;
            intactBytes = frame.last() ? position : intactBytes;
        }
        return chunk;
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
