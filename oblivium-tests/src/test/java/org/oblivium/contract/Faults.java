package org.oblivium.contract;

import org.oblivium.store.Store;
import org.oblivium.store.StoreException;

/** Numbers each moment just before and just after a commit or a store call, and makes a chosen one go wrong. */
public final class Faults {
    /** The proxy's process ends here. */
    public static final class Crash extends RuntimeException {
        Crash() {
            super(null, null, false, false);
        }
    }

    private long moments;
    private long crashAt = -1;
    private long disconnectAt = -1;

    public long moments() {
        return moments;
    }

    /** Crashes at the moment that is this many from now. */
    public void crashIn(long count) {
        crashAt = moments + count;
    }

    /** Fails the first store call that is at least this many moments from now. */
    public void disconnectIn(long count) {
        disconnectAt = moments + count;
    }

    public void clear() {
        crashAt = -1;
        disconnectAt = -1;
    }

    void moment() {
        if (moments++ == crashAt) {
            throw new Crash();
        }
    }

    void moment(Store store) throws StoreException {
        moment();
        if (disconnectAt >= 0 && moments > disconnectAt) {
            disconnectAt = -1;
            throw new StoreException(store, "dropped the connection");
        }
    }
}
