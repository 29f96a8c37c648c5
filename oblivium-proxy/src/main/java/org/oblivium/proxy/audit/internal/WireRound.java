package org.oblivium.proxy.audit.internal;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;

/**
 * What the store saw of one round on one connection: its read, the reply, and its write. A label is
 * kept as a 64-bit hash, and the sealed bytes are only counted. Times are those of {@link System#nanoTime}.
 */
final class WireRound {
    final int connection;
    final long readStart;
    final LongList read = new LongArrayList();
    final LongList written = new LongArrayList();
    final LongList deleted = new LongArrayList();

    long readEnd;

    /** The time since the round before it on this connection opened; 0 for the first. */
    long sincePrevious;

    /** When the last reply before the write was passed on. */
    long replyEnd;

    /** Like {@link #writeEnd}, this means nothing while no label has been written. */
    long writeStart;

    long writeEnd;
    long bytesWritten;
    long bytesReturned;

    WireRound(int connection, long readStart) {
        this.connection = connection;
        this.readStart = readStart;
        readEnd = readStart;
        replyEnd = readStart;
    }
}
