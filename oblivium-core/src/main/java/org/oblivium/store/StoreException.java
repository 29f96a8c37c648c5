package org.oblivium.store;

import org.oblivium.io.Failure;

/** A store could not do what was asked. The message is one line that names the store and the cause. */
public final class StoreException extends Exception {
    private static final long serialVersionUID = 1;

    public StoreException(Store store, String problem) {
        super(store.describe() + " " + problem);
    }

    public StoreException(Store store, String problem, Throwable cause) {
        super(store.describe() + " " + problem + ": " + Failure.reason(cause), cause);
    }
}
