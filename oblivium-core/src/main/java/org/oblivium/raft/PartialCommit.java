package org.oblivium.raft;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;

/** The chunks of a commit whose last part has yet to be applied. They are held once, and let go as they are read. */
final class PartialCommit {
    private final Deque<byte[]> chunks = new ArrayDeque<>();
    private long commit;
    private int parts;

    /** Returns whether this part, from an entry of this term, completes a commit. One that was given up is dropped. */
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

    /** Hands each chunk over and forgets it, so that the tables grow only as fast as these shrink. */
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
