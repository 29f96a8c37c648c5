package org.oblivium.round;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** The one copy of a block in memory. It lives while it is pinned, dirty or named by an access. */
final class Buffer {
    final int block;

    /** Null until the block has been fetched or written. */
    @Nullable
    Contents contents;

    /** What was promised to commands that read the block before it was fetched or written. */
    @Nullable
    Contents promised;

    /** Whether the scheme has yet to be given {@link #contents}. */
    boolean dirty;

    /** Whether the dirty-block table has yet to be given them. */
    boolean unjournaled;

    /** The writes that no round has counted yet. */
    int writes;

    int pins;
    int queued;
    int inRound;

    Buffer(int block) {
        this.block = block;
    }

    byte[] dirtyBytes() {
        return requireNonNull(requireNonNull(contents).bytes());
    }

    /** Takes fetched bytes, or null for a lost block. Bytes that were written meanwhile win. */
    void fetched(byte @Nullable [] bytes) {
        if (promised != null) {
            promised.fill(bytes);
            promised = null;
        }
        if (contents == null) {
            contents = new Contents(bytes);
        }
    }

    boolean needed() {
        return dirty || pins > 0 || queued > 0 || inRound > 0;
    }
}
