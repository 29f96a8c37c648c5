package org.oblivium.round;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.Authenticator;

/**
 * The record in a store that says who writes to it and how far they have got. Its stored form is a version byte, the
 * three fields, and an HMAC of those and of the store's place among the servers. A cluster's store reads the
 * batch number out of that form.
 *
 * @param owner a random number drawn at each start
 * @param epoch the count of starts
 * @param batch the last batch that the store has applied
 */
record Fence(long owner, long epoch, long batch) {
    /** Stands for a store that has no fence. */
    static final Fence NONE = new Fence(0, 0, 0);

    static final int VERSION = 1;

    private static final int FIELD_BYTES = 1 + 3 * Long.BYTES;

    boolean isBehind(Fence other) {
        return batch == other.batch ? epoch < other.epoch : batch < other.batch;
    }

    byte[] encode(Authenticator authenticator) {
        byte[] fields = ByteBuffer.allocate(FIELD_BYTES)
                .put((byte) VERSION)
                .putLong(owner)
                .putLong(epoch)
                .putLong(batch)
                .array();
        return ByteBuffer.allocate(FIELD_BYTES + Authenticator.TAG_BYTES)
                .put(fields)
                .put(authenticator.tag(fields))
                .array();
    }

    /** The fence, or null if these bytes were not written under this key. */
    static @Nullable Fence decode(byte[] bytes, Authenticator authenticator) {
        if (bytes.length != FIELD_BYTES + Authenticator.TAG_BYTES
                || !authenticator.verifies(
                        Arrays.copyOf(bytes, FIELD_BYTES), Arrays.copyOfRange(bytes, FIELD_BYTES, bytes.length))) {
            return null;
        }
        ByteBuffer fields = ByteBuffer.wrap(bytes, 1, FIELD_BYTES - 1);
        return new Fence(fields.getLong(), fields.getLong(), fields.getLong());
    }
}
