package org.oblivium.round;

import it.unimi.dsi.fastutil.longs.LongArrays;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.Keystream;
import org.oblivium.crypto.Sealer;
import org.oblivium.spi.ObjectId;
import org.oblivium.spi.Prf;
import org.oblivium.spi.Sealing;
import org.oblivium.store.Store;

/** Turns object ids into sorted labels, and payloads into sealed objects that open under their own id alone. */
final class ObjectCodec {
    private static final long ANY_VERSION = -1;

    private final Prf labeller;
    private final Sealer sealer;
    private final Keystream noise;
    private final ByteBuffer associatedData;
    private final byte[] zeros;
    private final boolean positional;
    private final int rowLength;

    /**
     * Labels in ascending order.
     *
     * @param order for each label, the position of its id in the list that was given
     */
    record Labels(byte[] sorted, int[] order) {}

    ObjectCodec(Assembly parts) {
        positional = parts.stores().get(0).positional();
        rowLength = parts.blueprint().store().rowLength();
        labeller = parts.key().prf("labels");
        sealer = parts.key().sealer("objects", parts.entropy());
        byte[] seed = new byte[Keystream.SEED_BYTES];
        parts.entropy().nextBytes(seed);
        noise = new Keystream(seed);
        associatedData = ByteBuffer.allocate(Store.LABEL_BYTES + Long.BYTES + parts.storeId().length);
        associatedData.put(Store.LABEL_BYTES + Long.BYTES, parts.storeId());
        zeros = new byte[parts.blueprint().store().payloadBytes()];
    }

    int payloadBytes() {
        return zeros.length;
    }

    void checkLength(byte[] payload) {
        if (payload.length != zeros.length) {
            throw new IllegalArgumentException("every payload must have " + zeros.length + " bytes");
        }
    }

    int objectBytes() {
        return zeros.length + Sealing.OVERHEAD;
    }

    Labels label(List<ObjectId> ids) {
        ByteBuffer names = ByteBuffer.allocate(ids.size() * Store.LABEL_BYTES);
        for (ObjectId id : ids) {
            if (positional) {
                names.putLong(0).putLong(id.name());
            } else {
                names.putLong(rowLength == 1 ? id.name() : id.name() / rowLength)
                        .putLong(id.moves() ? id.version() : ANY_VERSION);
            }
        }
        byte[] labels = positional ? names.array() : labeller.apply(names.array());
        // A row's labels differ only in their last two bytes, which hold the place.
        for (int i = 0; rowLength > 1 && i < ids.size(); i++) {
            ByteBuffer.wrap(labels).putChar((i + 1) * Store.LABEL_BYTES - Character.BYTES, (char)
                    (ids.get(i).name() % rowLength));
        }
        return sort(labels);
    }

    private static Labels sort(byte[] bytes) {
        ByteBuffer labels = ByteBuffer.wrap(bytes);
        int count = labels.remaining() / Store.LABEL_BYTES;
        long[] high = new long[count];
        long[] low = new long[count];
        int[] order = new int[count];
        // Flipping the sign bit makes the order of longs the order of their bytes.
        for (int i = 0; i < count; i++) {
            high[i] = labels.getLong() ^ Long.MIN_VALUE;
            low[i] = labels.getLong() ^ Long.MIN_VALUE;
            order[i] = i;
        }
        LongArrays.radixSortIndirect(order, high, low, true);
        labels.clear();
        for (int i : order) {
            labels.putLong(high[i] ^ Long.MIN_VALUE).putLong(low[i] ^ Long.MIN_VALUE);
        }
        return new Labels(bytes, order);
    }

    /** Seals a payload, or zeros for null, as object number {@code index} of {@code objects}. */
    void seal(Labels labels, int index, ObjectId id, byte @Nullable [] payload, byte[] objects) {
        sealer.seal(payload == null ? zeros : payload, bind(labels, index, id), objects, index * objectBytes());
    }

    /** Makes object number {@code index} of {@code objects} random bytes. */
    void fake(int index, byte[] objects) {
        noise.fill(objects, index * objectBytes(), objectBytes());
    }

    byte @Nullable [] open(Labels labels, int index, ObjectId id, byte @Nullable [] object) {
        return object == null || object.length != objectBytes() ? null : sealer.open(object, bind(labels, index, id));
    }

    private byte[] bind(Labels labels, int index, ObjectId id) {
        return associatedData
                .put(0, labels.sorted(), index * Store.LABEL_BYTES, Store.LABEL_BYTES)
                .putLong(Store.LABEL_BYTES, id.version())
                .array();
    }

    byte[] zeros() {
        return zeros;
    }
}
