package org.oblivium.store;

import java.util.List;

/** A back shard of a layered scheme, as a front shard's rounds reach it. It stands where a store would. */
public interface BackShard extends Store {
    /** A request that has been sent. */
    interface Pending {
        byte[] await() throws StoreException;
    }

    /** The round whose request only asks whether the shard serves. */
    long GREETING = 0;

    /** Sends a round's request. Sending it again gets the same reply, and has no other effect. */
    Pending send(long round, byte[] request);

    @Override
    default Reading read(byte[] labels) {
        return new Reading(null, List.of());
    }

    @Override
    default void write(Batch batch, byte[] fence) {
        throw new UnsupportedOperationException("a back shard takes only requests");
    }
}
