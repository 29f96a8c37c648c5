package org.oblivium.proxy.command.internal;

import org.oblivium.io.internal.Heap;
import org.oblivium.proxy.command.Reply;

/** Estimates of the memory that replies and names take. */
public final class HeapBytes {
    private static final int REPLY_BYTES = 24;
    private static final int NAME_OVERHEAD_BYTES = 320;

    private HeapBytes() {}

    /** A part that stands in the reply many times counts each time, as it will in the output. */
    public static long of(Reply reply) {
        if (reply instanceof Reply.Bulk bulk) {
            return REPLY_BYTES + Heap.arrayBytes(bulk.bytes().length);
        } else if (reply instanceof Reply.Aggregate aggregate) {
            long bytes = 3L * REPLY_BYTES;
            for (Reply item : aggregate.items()) {
                bytes += of(item);
            }
            return bytes;
        } else if (reply instanceof Reply.Status status) {
            return ofText(status.text());
        } else if (reply instanceof Reply.Failed error) {
            return ofText(error.text());
        } else if (reply instanceof Reply.Verbatim verbatim) {
            return ofText(verbatim.text());
        } else if (reply instanceof Reply.Decimal decimal) {
            return ofText(decimal.text());
        }
        return reply instanceof Reply.BigNumber number ? ofText(number.digits()) : REPLY_BYTES;
    }

    /** What a command's words take. */
    public static long ofWords(byte[][] words) {
        long bytes = REPLY_BYTES;
        for (byte[] word : words) {
            bytes += Heap.arrayBytes(word.length) + Long.BYTES;
        }
        return bytes;
    }

    /** What it takes to keep a client listed under a name: a subscription, a watch, or a key that it waits for. */
    public static long ofName(int length) {
        return NAME_OVERHEAD_BYTES + 2L * length;
    }

    /** The sum of {@link #ofName} over several names. */
    public static long ofNames(Iterable<byte[]> names) {
        long bytes = 0;
        for (byte[] name : names) {
            bytes += ofName(name.length);
        }
        return bytes;
    }

    private static long ofText(String text) {
        return 2L * REPLY_BYTES + Heap.arrayBytes(text.length());
    }
}
