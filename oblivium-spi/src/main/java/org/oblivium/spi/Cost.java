package org.oblivium.spi;

/**
 * What a scheme expects to spend once it is full and has run for a while.
 *
 * @param objectsRead the objects read for each access
 * @param objectsWritten the objects, or requests to a step, sent for each access
 * @param objectsStored the objects in the store
 * @param heapBytes the memory that the scheme holds between rounds
 */
public record Cost(double objectsRead, double objectsWritten, long objectsStored, long heapBytes) {
    /** The heap that a block takes in a table, besides its contents. */
    public static final int HELD_BLOCK_OVERHEAD = 16;

    /**
     * The traffic that a cost is asked for.
     *
     * @param roundAccesses the accesses in each round, at most {@link Blueprint#maxAccesses}
     * @param writeShare the share of them that write
     */
    public record Load(int roundAccesses, double writeShare) {}
}
