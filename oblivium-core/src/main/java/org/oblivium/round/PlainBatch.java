package org.oblivium.round;

import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.ObjectId;
import org.oblivium.store.Batch;

/**
 * A committed batch in the clear, held apart from the outbox so that the next round can begin before it is sealed.
 *
 * @param payloads for each write, its payload, or null for zeros
 * @param dummies the writes that are only random bytes
 */
record PlainBatch(List<ObjectId> writes, List<byte @Nullable []> payloads, BitSet dummies, List<ObjectId> deletes) {
    /** Seals the part of the batch that belongs to one server. */
    Batch seal(ObjectCodec codec, Placement placement, int server) {
        Placement.Share share = placement.share(writes, server);
        ObjectCodec.Labels labels = codec.label(share.ids());
        byte[] objects = new byte[Math.multiplyExact(share.ids().size(), codec.objectBytes())];
        for (int i = 0; i < labels.order().length; i++) {
            int position = share.positions().getInt(labels.order()[i]);
            if (dummies.get(position)) {
                codec.fake(i, objects);
            } else {
                codec.seal(labels, i, writes.get(position), payloads.get(position), objects);
            }
        }
        return new Batch(
                labels.sorted(),
                objects,
                codec.label(placement.share(deletes, server).ids()).sorted());
    }

    /** For each id, the place in this batch of the last write under its label, or -1. */
    int[] find(List<ObjectId> ids) {
        Map<ObjectId, Integer> places = new HashMap<>(2 * writes.size());
        for (int i = 0; i < writes.size(); i++) {
            places.put(labelOf(writes.get(i)), i);
        }
        return ids.stream().mapToInt(id -> places.getOrDefault(labelOf(id), -1)).toArray();
    }

    private static ObjectId labelOf(ObjectId id) {
        return id.moves() ? id : new ObjectId(id.partition(), id.name(), 0, false);
    }
}
