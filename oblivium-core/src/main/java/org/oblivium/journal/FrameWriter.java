package org.oblivium.journal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import org.oblivium.crypto.RingSealer;
import org.oblivium.io.DurableFiles;
import org.oblivium.spi.Sealing;

/** Seals chunks and appends them to a file. */
final class FrameWriter {
    private static final int BUFFER_BYTES = 256 << 10;

    private final FileChannel channel;
    private final RingSealer sealer;
    private final ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES);

    FrameWriter(FileChannel channel, RingSealer sealer) {
        this.channel = channel;
        this.sealer = sealer;
    }

    /** Returns the bytes that the frame takes on disk. */
    int append(long commit, int index, boolean last, byte[] chunk) throws IOException {
        int sealedBytes = chunk.length + Sealing.OVERHEAD;
        if (buffer.remaining() < Frame.BYTES + sealedBytes) {
            drain();
        }
        byte[] header = new Frame(commit, index, last, sealedBytes).encode();
        buffer.put(header);
        sealer.seal(chunk, header, buffer.array(), buffer.position());
        buffer.position(buffer.position() + sealedBytes);
        return Frame.BYTES + sealedBytes;
    }

    void force() throws IOException {
        drain();
        channel.force(false);
    }

    private void drain() throws IOException {
        DurableFiles.write(channel, buffer.flip());
        buffer.clear();
    }
}
