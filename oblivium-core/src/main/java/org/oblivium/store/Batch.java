package org.oblivium.store;

import java.util.Arrays;

/**
 * One round's writes and deletes for one store, in flat arrays.
 *
 * @param labels the labels to write, end to end
 * @param objects their sealed objects, end to end and all of one length
 * @param deletes the labels to delete, end to end
 */
public record Batch(byte[] labels, byte[] objects, byte[] deletes) {
    public static final Batch EMPTY = new Batch(new byte[0], new byte[0], new byte[0]);

    public int writeCount() {
        return labels.length / Store.LABEL_BYTES;
    }

    public int deleteCount() {
        return deletes.length / Store.LABEL_BYTES;
    }

    public int objectBytes() {
        return labels.length == 0 ? 0 : objects.length / writeCount();
    }

    public long bytes() {
        return (long) labels.length + objects.length + deletes.length;
    }

    /** A copy of the object that is written under label number {@code index}. */
    public byte[] object(int index) {
        return Arrays.copyOfRange(objects, index * objectBytes(), (index + 1) * objectBytes());
    }

    /** A copy of one label out of several laid end to end. */
    public static byte[] label(byte[] labels, int index) {
        return Arrays.copyOfRange(labels, index * Store.LABEL_BYTES, (index + 1) * Store.LABEL_BYTES);
    }
}
