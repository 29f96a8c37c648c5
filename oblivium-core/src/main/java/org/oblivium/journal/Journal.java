package org.oblivium.journal;

import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;

/**
 * An ordered, durable record of commits. A commit is a list of chunks of at most {@link #MAX_CHUNK_BYTES}, and takes
 * effect whole or not at all. One thread uses a journal.
 */
public interface Journal extends AutoCloseable {
    int MAX_CHUNK_BYTES = 32 << 10;

    /**
     * Passes the latest snapshot to {@code state}, and then each later commit. Call it once, before anything else.
     *
     * @throws Failure if the journal is damaged
     */
    void recover(Consumer<Iterator<byte[]>> state);

    /**
     * Returns once the commit is durable.
     *
     * @throws Failure if it may or may not be. The journal must then be closed, and the state recovered afresh.
     */
    void commit(List<byte[]> chunks);

    /** Whether the journal has grown enough to be worth replacing with a snapshot. */
    boolean wantsSnapshot();

    /** Starts saving the state as of the last commit, and returns at once. */
    void snapshot(Image image);

    @Override
    void close();
}
