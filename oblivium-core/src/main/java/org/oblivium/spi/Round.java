package org.oblivium.spi;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A scheme's view of the store during one round.
 *
 * <p>Labels go out sorted and every object is sealed to one length, so the order of calls shows nothing. Failures of
 * the store never reach the scheme: a read is repeated, unchanged, until it succeeds. Writes and deletes are staged,
 * and reach the store as one batch after the round's commit and before any later read.
 */
public interface Round {
    /** Counts up from 1, formatting steps included. A round that is run again keeps its number. */
    long number();

    /** The round's only source of chance. A round that is run again draws the same values. */
    Randomness random();

    /**
     * Reads objects in one round trip. An id that is listed twice is sent twice.
     *
     * @return each payload in the order of {@code ids}, or null for one that is missing, forged or of another version
     */
    List<byte @Nullable []> read(List<ObjectId> ids);

    /** Stages an object. Its payload is journaled with the round. */
    void write(ObjectId id, byte[] payload);

    /** Stages an object of zeros, which costs the journal no payload. */
    void writeZeros(ObjectId id);

    /** Moves a payload out of a table and stages it, which costs the journal no payload. An absent one is zeros. */
    void writeFrom(ObjectId id, BytesTable table, int key);

    /** Stages a delete. One round may not both write and delete a label. */
    void delete(ObjectId id);

    /**
     * Reports that the block's current contents could not be read. Carry on with zeros and the same traffic: clients
     * get errors for the block until it is overwritten.
     */
    void lose(int block);
}
