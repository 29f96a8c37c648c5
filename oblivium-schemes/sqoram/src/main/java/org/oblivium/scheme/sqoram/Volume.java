package org.oblivium.scheme.sqoram;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.ObjectId;
import org.oblivium.spi.Round;

/**
 * The slots as a round sees them. A round may hold several flushes, and a later one merges what an earlier one wrote,
 * so writes are kept here until the round ends.
 */
final class Volume {
    private record Staged(ObjectId id, byte @Nullable [] payload) {}

    private final Map<Long, Staged> staged = new LinkedHashMap<>();
    private final byte[] zeros;

    Volume(int payloadBytes) {
        zeros = new byte[payloadBytes];
    }

    /** Each payload, or null for a damaged one. */
    List<byte @Nullable []> read(Round round, List<ObjectId> ids) {
        if (staged.isEmpty()) {
            return ids.isEmpty() ? List.of() : round.read(ids);
        }
        List<ObjectId> stored =
                ids.stream().filter(id -> !staged.containsKey(id.name())).toList();
        Iterator<byte @Nullable []> fetched = stored.isEmpty()
                ? Collections.emptyIterator()
                : round.read(stored).iterator();
        List<byte @Nullable []> payloads = new ArrayList<>(ids.size());
        for (ObjectId id : ids) {
            Staged write = staged.get(id.name());
            payloads.add(write == null ? fetched.next() : Objects.requireNonNullElse(write.payload, zeros));
        }
        return payloads;
    }

    byte @Nullable [] read(Round round, ObjectId id) {
        return read(round, List.of(id)).get(0);
    }

    /** Null stands for zeros. */
    void write(ObjectId id, byte @Nullable [] payload) {
        staged.put(id.name(), new Staged(id, payload));
    }

    void finish(Round round) {
        for (Staged write : staged.values()) {
            if (write.payload == null) {
                round.writeZeros(write.id);
            } else {
                round.write(write.id, write.payload);
            }
        }
        staged.clear();
    }
}
