package org.oblivium.proxy.audit.workload;

/** What an access does to its block. */
public enum Kind {
    READ,
    /** Replaces the block without looking at it, as {@code SET} does. */
    WRITE,
    /** Reads the block and then changes it, as {@code INCR} does. */
    UPDATE
}
