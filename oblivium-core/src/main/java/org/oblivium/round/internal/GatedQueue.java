package org.oblivium.round.internal;

/** A queue of accesses whose rounds start only when they are granted. Only the command thread may use it. */
public interface GatedQueue {
    /** The accesses that wait for a round. */
    int waiting();

    /** The most accesses that one round may be granted. */
    int maxAccesses();

    /** Whether a round has been granted or is open, and the commit that closes it is still to come. */
    boolean busy();

    /**
     * Starts one round of exactly this many accesses. Reads of random blocks fill what whole commands leave of it.
     *
     * @param ofAllShards the accesses of the whole epoch. The store knows only this sum, so the round is padded by it.
     */
    void grant(int accesses, int ofAllShards);
}
