package org.oblivium.raft;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;

/** Collects the chunks of a commit until its last {@link CommitPart} has been applied. */
final class PartialCommit {
    private final Deque<byte[]> chunks = new ArrayDeque<>();
    private long commit;
    private int parts;

    /**
     * Adds a part that arrived in an entry of this term, and returns whether it completes its commit. A part that does
     * not continue the present commit shows that the writer gave that commit up, so its chunks are dropped.
     */
    boolean add(CommitPart part, long term) {
        if (part.index() == 0) {
            drop();
            commit = part.commit();
        }
        if (part.term() != term || part.index() != parts || part.commit() != commit) {
            drop();
            return false;
        }
        chunks.addAll(part.chunks());
        parts = part.last() ? 0 : parts + 1;
        return part.last();
    }

    /**
     * Returns the chunks, and forgets each as it is read, so that the heap never holds both the whole commit and the
     * tables that it fills.
     */
    Iterator<byte[]> drain() {
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return !chunks.isEmpty();
            }

            @Override
            public byte[] next() {
                return chunks.remove();
            }
        };
    }

    void drop() {
        chunks.clear();
        parts = 0;
    }
}
