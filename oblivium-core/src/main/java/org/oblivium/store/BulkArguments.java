package org.oblivium.store;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.CommandArgs;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;

/** Thousands of keys, each perhaps with its object, encoded straight from flat arrays with no wrapper for each. */
final class BulkArguments extends CommandArgs<byte[], byte[]> {
    private static final byte[] CRLF = {'\r', '\n'};

    private final byte[] keyHead;
    private final byte[] labels;
    private final byte[] objects;
    private final int keyCount;

    BulkArguments(byte[] prefix, byte[] labels) {
        this(prefix, labels, new byte[0]);
    }

    BulkArguments(byte[] prefix, byte[] labels, byte[] objects) {
        super(ByteArrayCodec.INSTANCE);
        byte[] length = lengthLine(prefix.length + Store.LABEL_BYTES);
        keyHead = ByteBuffer.allocate(length.length + prefix.length)
                .put(length)
                .put(prefix)
                .array();
        this.labels = labels;
        this.objects = objects;
        keyCount = labels.length / Store.LABEL_BYTES;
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
        return super.count() + (objects.length == 0 ? keyCount : 2 * keyCount);
    }

    @Override
    public void encode(ByteBuf out) {
        super.encode(out);
        int objectBytes = keyCount == 0 ? 0 : objects.length / keyCount;
        byte[] objectHead = lengthLine(objectBytes);
        out.ensureWritable(
                labels.length + objects.length + keyCount * (keyHead.length + objectHead.length + 2 * CRLF.length));
        for (int i = 0; i < keyCount; i++) {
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
