package org.oblivium.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.lettuce.core.RedisException;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Keeps each row of objects in one Redis string, under the label of its first object.
 * Redis then writes a row for about the price of one object.
 */
record RedisRows(int length, int objectBytes) {
    private static final int PLACE_OFFSET = Store.LABEL_BYTES - Short.BYTES;

    /** The keys to write, given the sorted labels of whole rows. */
    byte[] firsts(byte[] labels) {
        int count = labels.length / Store.LABEL_BYTES;
        ByteBuffer firsts = ByteBuffer.allocate(count / length * Store.LABEL_BYTES);
        for (int first = 0; first < count; first += length) {

            firsts.put(labels, first * Store.LABEL_BYTES, Store.LABEL_BYTES);
        }
        return firsts.array();
    }

    /** Reads each run of neighbours, and then the fence, which shows whether any write came between them. */
    @SuppressWarnings("FutureReturnValueIgnored") // Each range holds its own outcome.
    Future<List<byte[]>> read(RedisAsyncCommands<byte[], byte[]> redis, RedisLink link, byte[] labels) {
        byte[][] found = new byte[1 + labels.length / Store.LABEL_BYTES][];
        List<Range> ranges = new ArrayList<>();
        for (int first = 0, count; first < found.length - 1; first += count) {
            count = run(labels, first);
            byte[] row = Batch.label(labels, first);
            Arrays.fill(row, PLACE_OFFSET, row.length, (byte) 0);
            long start = (long) place(labels, first) * objectBytes;
            Range range = new Range(found, 1 + first, count, objectBytes);
            ranges.add(range);
            redis.dispatch(
                    CommandType.GETRANGE,
                    range,
                    new Bounds(link.key(row), start, start + (long) count * objectBytes - 1));
        }
        return redis.mget(link.fenceKey()).toCompletableFuture().thenApply(fence -> {
            ranges.forEach(Range::check);
            found[0] = fence.get(0).getValueOrElse(null);
            return Arrays.asList(found);
        });
    }

    /** How many labels from this one on are neighbours in one row. */
    private static int run(byte[] labels, int first) {
        int start = first * Store.LABEL_BYTES;
        int count = 1;
        for (int at = start + Store.LABEL_BYTES;
                at < labels.length
                        && place(labels, first + count) == place(labels, first) + count
                        && Arrays.equals(labels, start, start + PLACE_OFFSET, labels, at, at + PLACE_OFFSET);
                at += Store.LABEL_BYTES) {
            count++;
        }
        return count;
    }

    private static int place(byte[] labels, int index) {
        return ByteBuffer.wrap(labels).getChar(index * Store.LABEL_BYTES + PLACE_OFFSET);
    }

    /** A key and two offsets, encoded in one piece. */
    private static final class Bounds extends CommandArgs<byte[], byte[]> {
        private final byte[] encoded;

        Bounds(byte[] key, long first, long last) {
            super(ByteArrayCodec.INSTANCE);
            String from = Long.toString(first);
            String to = Long.toString(last);
            encoded = ("$" + key.length + "\r\n" + new String(key, ISO_8859_1) + "\r\n$" + from.length() + "\r\n" + from
                            + "\r\n$" + to.length() + "\r\n" + to + "\r\n")
                    .getBytes(ISO_8859_1);
        }

        @Override
        public int count() {
            return 3;
        }

        @Override
        public void encode(ByteBuf out) {
            out.writeBytes(encoded);
        }
    }

    /** Cuts a reply into its objects. Those that a short reply lacks stay null. */
    private static final class Range extends CommandOutput<byte[], byte[], Boolean> {
        private final byte[][] found;
        private final int first;
        private final int count;
        private final int objectBytes;
        private boolean answered;

        Range(byte[][] found, int first, int count, int objectBytes) {
            super(ByteArrayCodec.INSTANCE, true);
            this.found = found;
            this.first = first;
            this.count = count;
            this.objectBytes = objectBytes;
        }

        @Override
        public void set(@Nullable ByteBuffer bytes) {
            answered = true;
            for (int i = first; bytes != null && i < first + count && bytes.remaining() >= objectBytes; i++) {
                found[i] = new byte[objectBytes];
                bytes.get(found[i]);
            }
        }

        /** A key of another type is a forged row. Any other error says nothing of the objects. */
        void check() {
            if (!answered && !String.valueOf(getError()).startsWith("WRONGTYPE")) {
                throw new RedisException(Objects.requireNonNullElse(getError(), "a read was not answered"));
            }
        }
    }
}
