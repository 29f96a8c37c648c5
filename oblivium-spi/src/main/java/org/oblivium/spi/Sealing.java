package org.oblivium.spi;

import org.jspecify.annotations.Nullable;

/**
 * Authenticated encryption that picks its own nonces. A sealed message looks random, and hides all but its length.
 * An instance serves one thread.
 */
public interface Sealing {
    /** How much longer a sealed message is than its plaintext. */
    int OVERHEAD = 32;

    byte[] seal(byte[] plaintext, byte[] associatedData);

    /** Returns the plaintext, or null unless the message was sealed here with the same associated data. */
    byte @Nullable [] open(byte[] sealed, byte[] associatedData);
}
