package org.oblivium.round;

import org.oblivium.store.StoreException;

/** Hears how the stores are doing, and sets the pace of retries. It is called on the round thread. */
public interface StoreWatch {
    /** The round thread starts to wait for a store. */
    void waiting();

    /** An attempt failed. Returning makes another at once, so pause here; throw to give up. */
    void failed(StoreException cause);

    /** The wait is over, and the store is current. */
    void answered();
}
