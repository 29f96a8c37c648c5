package org.oblivium.spi;

import java.util.List;

/**
 * A scheme's offer to be picked by {@code oblivium advise}. Among the schemes that offer themselves against the user's
 * adversary, it picks the one that moves the fewest bytes, unless another saves a round trip that is worth more.
 *
 * @param title the scheme's name as it is written in a sentence
 * @param savesRoundTrip whether a round takes one trip to the store, where the other schemes for this adversary take two
 * @param reasons lines to print when the scheme has been picked
 */
public record Recommendation(Adversary adversary, String title, boolean savesRoundTrip, List<String> reasons) {
    /** What an adversary at the store can do. */
    public enum Adversary {
        /** Sees all traffic, and cannot send queries. */
        WATCHER,
        /** Sees all traffic, and can send queries through the application. */
        INSIDER,
        /** Sees copies of a volume from time to time. */
        SNAPSHOTS,
        /** Sees all traffic, and may learn which key is used, but not whether it is read or written. */
        READ_OR_WRITE
    }

    public Recommendation {
        reasons = List.copyOf(reasons);
    }
}
