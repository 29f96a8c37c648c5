package org.oblivium.spi;

/** The kind of store that a scheme runs on. */
public sealed interface StoreNeed {
    /** The most object bytes that one round may read, and the most that it may write. */
    int MAX_ROUND_BYTES = 256 << 20;

    /** The length of every object before it is sealed. */
    int payloadBytes();

    /** How many parts the objects fall into. Each part may live on a server of its own. */
    int partitions();

    /** Sealed objects under pseudorandom labels. */
    record Labelled(int payloadBytes, int partitions) implements StoreNeed {
        public Labelled(int payloadBytes) {
            this(payloadBytes, 1);
        }
    }
}
