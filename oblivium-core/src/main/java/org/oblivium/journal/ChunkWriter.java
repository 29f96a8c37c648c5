package org.oblivium.journal;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Consumer;

/** Writes a stream of big-endian numbers and byte strings, cut into chunks. No number spans two chunks. */
final class ChunkWriter {
    private final Consumer<byte[]> sink;
    private final ByteBuffer buffer = ByteBuffer.allocate(Journal.MAX_CHUNK_BYTES);

    ChunkWriter(Consumer<byte[]> sink) {
        this.sink = sink;
    }

    ChunkWriter putByte(int value) {
        room(Byte.BYTES).put((byte) value);
        return this;
    }

    ChunkWriter putInt(int value) {
        room(Integer.BYTES).putInt(value);
        return this;
    }

    ChunkWriter putLong(long value) {
        room(Long.BYTES).putLong(value);
        return this;
    }

    ChunkWriter putBytes(byte[] bytes) {
        putInt(bytes.length);
        for (int done = 0; done < bytes.length; ) {
            int count = Math.min(bytes.length - done, room(1).remaining());
            buffer.put(bytes, done, count);
            done += count;
        }
        return this;
    }

    void flush() {
        if (buffer.position() > 0) {
            sink.accept(Arrays.copyOf(buffer.array(), buffer.position()));
            buffer.clear();
        }
    }

    private ByteBuffer room(int bytes) {
        if (buffer.remaining() < bytes) {
            flush();
        }
        return buffer;
    }
}
