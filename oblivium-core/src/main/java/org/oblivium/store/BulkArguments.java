package org.oblivium.store;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.CommandArgs;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;

/** Thousands of keys, each perhaps with its object, encoded straight from flat arrays with no wrapper for each. */
final class BulkArguments extends CommandArgs<byte[], byte[]> {
    /** Netty pools buffers of this size, and would allocate and zero a much larger one afresh each time. */
    private static final int PIECE_BYTES = 256 << 10;

    private static final byte[] CRLF = {'\r', '\n'};

    private final byte[] keyHead;
    private final byte[] labels;
    private final byte[] objects;
    private final int objectBytes;
    private final int from;
    private final int to;

    BulkArguments(byte[] prefix, byte[] labels) {
        this(prefix, labels, new byte[0]);
    }

    BulkArguments(byte[] prefix, byte[] labels, byte[] objects) {
        this(prefix, labels, objects, 0, labels.length / Store.LABEL_BYTES);
    }

    private BulkArguments(byte[] prefix, byte[] labels, byte[] objects, int from, int to) {
        super(ByteArrayCodec.INSTANCE);
        byte[] length = lengthLine(prefix.length + Store.LABEL_BYTES);
        keyHead = ByteBuffer.allocate(length.length + prefix.length)
                .put(length)
                .put(prefix)
                .array();
        this.labels = labels;
        this.objects = objects;
        this.from = from;
        this.to = to;
        objectBytes = labels.length == 0 ? 0 : objects.length / (labels.length / Store.LABEL_BYTES);
    }

    /** The keys and their objects, divided among one or more commands. */
    static List<BulkArguments> inPieces(byte[] prefix, byte[] labels, byte[] objects) {
        int count = labels.length / Store.LABEL_BYTES;
        int step = (int) Math.max(1, (long) count * PIECE_BYTES / Math.max(PIECE_BYTES, objects.length));
        return IntStream.iterate(0, first -> first == 0 || first < count, first -> first + step)
                .mapToObj(first -> new BulkArguments(prefix, labels, objects, first, Math.min(count, first + step)))
                .toList();
    }

    /** Puts ordinary arguments in front of the keys. */
    BulkArguments after(byte[]... leading) {
        for (byte[] argument : leading) {
            add(argument);
        }
        return this;
    }

    @Override
    public int count() {
        return super.count() + (objectBytes == 0 ? 1 : 2) * (to - from);
    }

    @Override
    public void encode(ByteBuf out) {
        super.encode(out);

        byte[] objectHead = lengthLine(objectBytes);
        out.ensureWritable(
                (to - from) * (keyHead.length + Store.LABEL_BYTES + objectHead.length + objectBytes + 2 * CRLF.length));
        for (int i = from; i < to; i++) {
            out.writeBytes(keyHead)
                    .writeBytes(labels, i * Store.LABEL_BYTES, Store.LABEL_BYTES)
                    .writeBytes(CRLF);
            if (objectBytes > 0) {
                out.writeBytes(objectHead)
                        .writeBytes(objects, i * objectBytes, objectBytes)
                        .writeBytes(CRLF);
            }
        }
    }

    private static byte[] lengthLine(int length) {
        return ("$" + length + "\r\n").getBytes(US_ASCII);
    }
}
