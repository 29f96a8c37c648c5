package org.oblivium.store.internal;

import org.oblivium.store.Batch;

/**
 * The requests that one round sends to a store that runs steps.
 *
 * <p>Such a store is fenced and healed like any other, so it takes a {@link Batch}. A step deletes nothing, and the
 * created labels travel in that batch's third array. Only this class knows that.
 *
 * @param labels the label of each request's object, end to end and sorted
 * @param requests the requests, end to end and all of one length. Those for one object are applied in order.
 * @param created the labels whose first request creates the object
 */
public record StepBatch(byte[] labels, byte[] requests, byte[] created) {
    public static StepBatch unpack(Batch batch) {
        return new StepBatch(batch.labels(), batch.objects(), batch.deletes());
    }

    public Batch pack() {
        return new Batch(labels, requests, created);
    }
}
