package org.oblivium.spi;

import org.jspecify.annotations.Nullable;

/** One request for a block. An access that {@link Scheme#fetch} does not serve is deferred to the next round. */
public interface Access {
    int block();

    /** The bytes that this access must store, if the scheme takes its changes up front. Otherwise null. */
    byte @Nullable [] change();

    /**
     * Hands over the block as it was before this access. For a lost block, or an access that carries a change, any
     * contents of the right length will do.
     */
    void serve(byte[] contents);
}
