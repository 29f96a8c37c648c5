package org.oblivium.raft.internal;

/** A difference between two nodes' settings that keeps them from talking, and that only an operator can remove. */
public enum Mismatch {
    /** The nodes hold different master keys. */
    MASTER_KEY,
    /** The nodes have read different topology files. */
    TOPOLOGY
}
