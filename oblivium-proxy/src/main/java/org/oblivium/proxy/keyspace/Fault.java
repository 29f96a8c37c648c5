package org.oblivium.proxy.keyspace;

/** A command needs a block that is not in memory. It is rolled back, and runs again once the block is there. */
public final class Fault extends RuntimeException {
    private static final long serialVersionUID = 1;

    Fault() {
        super(null, null, false, false);
    }
}
