package org.oblivium.round.internal;

/**
 * The queued accesses of one client, which keep their order. A client that has queued more than a round's worth shares
 * its rounds with the others, so that a long pipeline holds up nobody else. Only the round layer changes the counts.
 */
public final class Flow {
    /** How many of its accesses wait for a round. */
    public int queued;

    /** How many of those wait in the queue for bulk work. */
    public int inBulk;
}
