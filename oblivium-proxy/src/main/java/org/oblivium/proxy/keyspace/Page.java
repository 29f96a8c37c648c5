package org.oblivium.proxy.keyspace;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * What the directory knows of one page of a collection. A page is one block, unless it holds a single item that needs
 * more. Its record is stored under its first block, and holds the next page's first block and then these fields.
 *
 * @param separator at most the page's first key, and greater than every key in earlier pages; ignored in the first page
 */
record Page(int count, int bytes, Extents blocks, byte[] separator) {
    static final int NONE = -1;

    static Page decode(byte[] record) {
        ByteBuffer in = ByteBuffer.wrap(record).position(Integer.BYTES);
        return new Page(
                in.getInt(), in.getInt(), Extents.read(in), Arrays.copyOfRange(record, in.position(), record.length));
    }

    static int next(byte[] record) {
        return ByteBuffer.wrap(record).getInt();
    }

    byte[] encode(int next) {
        ByteBuffer out =
                ByteBuffer.allocate(encodedBytes()).putInt(next).putInt(count).putInt(bytes);
        blocks.write(out);
        return out.put(separator).array();
    }

    int encodedBytes() {
        return 3 * Integer.BYTES + blocks.encodedBytes() + separator.length;
    }

    int id() {
        return blocks.first();
    }
}
