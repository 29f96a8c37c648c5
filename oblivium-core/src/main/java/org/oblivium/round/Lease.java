package org.oblivium.round;

import org.jspecify.annotations.Nullable;
import org.oblivium.round.internal.Flow;

/**
 * One command's accesses.
 *
 * <p>Every {@link #read}, {@link #write} and {@link #pay} costs one access, whatever is in memory, so that the store
 * cannot tell hits or repeats. Accesses made earlier by {@link #prefetch} count as payment in advance. Reads and
 * writes take effect at once and in order; they must wait until the lease is no longer {@link #waiting}.
 */
public interface Lease {
    /** Queues an access, and keeps the block in memory from its arrival until {@link #close}. */
    void prefetch(int block);

    /** Queues an access in advance without keeping the block. */
    void prepay(int block);

    /**
     * Says how many accesses are about to be queued. If they fill more than a round, alone or with those of
     * the same {@link Owner#flow}, they share their rounds with accesses that others queue later.
     */
    default void expect(int accesses) {}

    /** Whether an access of this lease has yet to be served. */
    boolean waiting();

    /** How many accesses the lease has queued in all. */
    int accesses();

    /** The block as it is now. The result may be filled later, but always before the lease is released. */
    Contents read(int block);

    /** Replaces a whole block. The array must not change afterwards. */
    void write(int block, byte[] contents);

    /** Pays for an access whose result is not needed. */
    void pay(int block);

    /** Keeps a block that is in memory there until {@link #close}. This costs no access. */
    default void keep(int block) {}

    /** Whether the round that served this lease's last access is still open, so that a write made now rides on it. */
    default boolean riding() {
        return false;
    }

    /** Gives up what was paid in advance, so that whatever follows is paid for anew. */
    default void forfeit() {}

    /** Ends the lease. It is released once its accesses are served and all that happened before is committed. */
    void close();

    /** The command that holds a lease. */
    interface Owner {
        /** All prefetched blocks are in memory. Writes made during this call ride on the round that fetched them. */
        void fetched();

        /** The same moment as {@link #fetched}, for a lease that was closed before its accesses were served. */
        default void paid() {}

        /** The client whose leases are served in order, or null if this lease stands alone. */
        default @Nullable Flow flow() {
            return null;
        }

        /** The reply may leave. */
        void released();

        /** An owner that prefetches nothing. */
        static Owner whenReleased(Runnable action) {
            return new Owner() {
                @Override
                public void fetched() {}

                @Override
                public void released() {
                    action.run();
                }
            };
        }
    }
}
