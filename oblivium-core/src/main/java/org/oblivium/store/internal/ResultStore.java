package org.oblivium.store.internal;

import java.util.List;
import org.oblivium.store.Batch;
import org.oblivium.store.Store;
import org.oblivium.store.StoreException;

/**
 * A store that may apply a batch in part, and can still keep the results of steps. A step must not run twice, so such a
 * store also keeps a note from which a second attempt learns which objects have been replaced.
 */
public interface ResultStore extends Store {
    /** The last note of each part of the store that has one. The next write still depends on the read before this. */
    List<byte[]> notes() throws StoreException;

    /**
     * As {@link #write}, but writes the receipts, then the note, then the objects, then the fence, and starts each only
     * when the one before has succeeded. No read reports the new fence before the store has it.
     */
    void writeResults(Batch results, byte[] note, byte[] fence) throws StoreException;
}
