package org.oblivium.round;

import org.jspecify.annotations.Nullable;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.Scheme;
import org.oblivium.spi.Tables;

/**
 * A durable array of blocks, as the thread that runs commands sees it. Only that thread may call it or its leases, and
 * all callbacks come on that thread.
 */
public interface BlockService {
    Geometry geometry();

    /** Tables that are committed atomically with the blocks written at the same time. */
    Tables tables();

    /** Those tables as they are now, for another thread to read. */
    Tables copyOfTables();

    /** Runs the action once all that has happened so far is committed. */
    default void afterCommit(Runnable action) {
        lease(Lease.Owner.whenReleased(action)).close();
    }

    /** Shows each write from now on to the tap, or with null to none. */
    void tap(@Nullable Tap tap);

    /** The accesses of all leases so far. */
    long totalAccesses();

    /** Starts one command's dealings with blocks. */
    Lease lease(Lease.Owner owner);

    /** The block's present contents, if they are in memory. This pays for no access. */
    @Nullable
    Contents peek(int block);

    /** The accesses of all leases that have not been released, which is a measure of the memory that they hold. */
    int heldAccesses();

    /** As {@link #heldAccesses}, but no lease counts for more than the accesses of one round. */
    default int heldAccessesWithinRounds() {
        return heldAccesses();
    }

    /** The heap that blocks, accesses and uncommitted journal records take now, or will once the blocks are fetched. */
    default long workingBytes() {
        return 0;
    }

    /** The part of {@link #workingBytes} that open leases hold: their prefetched blocks and their accesses. */
    default long pinnedBytes() {
        return 0;
    }

    /** The most accesses that one round holds. */
    default int roundAccesses() {
        return Integer.MAX_VALUE;
    }

    /** Whether the scheme takes an access's change with the access itself, so that no write can ride on a fetch. */
    default boolean changesUpFront() {
        return false;
    }

    /** Whether no access, other than padding, is queued or under way. */
    boolean idle();

    /** See {@link Scheme#alarm}. */
    @Nullable
    String alarm();

    void observe(Observer observer);

    /**
     * Lets the editor change each block of the round that is being closed, at no further access. It may be called only
     * from {@link Observer#committing}.
     */
    default void editServed(Editor editor) {}

    /** Whether an access to the block waits for a round. */
    default boolean isQueued(int block) {
        return false;
    }

    /** Changes blocks as they pass through memory. */
    @FunctionalInterface
    interface Editor {
        /**
         * Returns the block's new contents, or null to leave it as it is.
         *
         * @param contents null if the block is lost
         * @param awaited whether a command is still to use the block, or a {@link Tap} follows all blocks
         */
        byte @Nullable [] edit(int block, byte @Nullable [] contents, boolean awaited);
    }

    /** Sees blocks as they are written. */
    @FunctionalInterface
    interface Tap {
        void written(int block, byte[] contents);
    }

    /** Hears of each commit. The two calls alternate. */
    interface Observer {
        /** The last moment at which a change can still enter the commit. */
        void committing();

        /** The commit is durable, and its leases have been released. */
        void committed();
    }
}
