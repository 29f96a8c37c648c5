package org.oblivium.proxy.family.internal.stream;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.family.internal.collection.Span;
import org.oblivium.proxy.keyspace.PagedMap;

/** One consumer group's items in a {@link StreamValue}. The group need not exist. Changes wait for the map's save. */
final class StreamGroup {
    final byte[] name;

    private final StreamValue stream;
    private final PagedMap map;
    private final byte[] key;
    private final byte[] pendingPrefix;

    /** {@code entriesRead} is -1 where it is not known. */
    record Place(StreamId lastDelivered, long entriesRead) {}

    record Member(byte[] name, long seenAt) {}

    /** An entry that was delivered and is not acknowledged. */
    record Pending(StreamId id, byte[] consumer, long deliveredAt, long deliveries) {}

    StreamGroup(StreamValue stream, byte[] name) {
        this.stream = stream;
        this.name = name;
        map = stream.map;
        key = StreamValue.prefix(StreamValue.GROUP, name);
        pendingPrefix = StreamValue.prefix(StreamValue.PENDING, name);
    }

    boolean exists() {
        return map.get(key) != null;
    }

    Place place() {
        ByteBuffer in = ByteBuffer.wrap(requireNonNull(map.get(key)));
        return new Place(StreamId.read(in), in.getLong());
    }

    void setPlace(Place place) {
        map.put(
                key,
                place.lastDelivered
                        .write(ByteBuffer.allocate(StreamId.BYTES + Long.BYTES))
                        .putLong(place.entriesRead)
                        .array());
    }

    /** Removes the group and all that is in it, at once. */
    void destroy() {
        for (int kind = StreamValue.OWNED; kind >= StreamValue.GROUP; kind--) {
            Span span = stream.under(StreamValue.prefix(kind, name));
            map.splice(span.from(), span.to(), List.of());
        }
    }

    List<Member> consumers() {
        byte[] prefix = StreamValue.prefix(StreamValue.CONSUMER, name);
        return stream.items(stream.under(prefix)).stream()
                .map(item -> new Member(
                        StreamValue.nameAfter(prefix, item),
                        ByteBuffer.wrap(item.value()).getLong()))
                .toList();
    }

    boolean hasConsumer(byte[] consumer) {
        return map.get(StreamValue.prefix(StreamValue.CONSUMER, name, consumer)) != null;
    }

    void see(byte[] consumer, long now) {
        map.put(
                StreamValue.prefix(StreamValue.CONSUMER, name, consumer),
                ByteBuffer.allocate(Long.BYTES).putLong(now).array());
    }

    void removeConsumer(byte[] consumer) {
        map.remove(StreamValue.prefix(StreamValue.CONSUMER, name, consumer));
    }

    /** The ranks of the saved pending entries in a range of ids: one consumer's, or for null everyone's. */
    Span pendingRanks(byte @Nullable [] consumer, StreamId first, StreamId last) {
        return stream.between(consumer == null ? pendingPrefix : ownedPrefix(consumer), first, last);
    }

    Span pendingRanks(byte @Nullable [] consumer) {
        return pendingRanks(consumer, StreamId.MIN, StreamId.MAX);
    }

    List<Pending> pending(Span ranks) {
        List<StreamId> ids = stream.items(ranks).stream().map(StreamId::of).toList();
        ids.forEach(this::prefetch);
        return ids.stream().map(id -> requireNonNull(pending(id))).toList();
    }

    void prefetch(StreamId id) {
        map.prefetch(StreamValue.keyOf(pendingPrefix, id));
    }

    @Nullable
    Pending pending(StreamId id) {
        byte[] stored = map.get(StreamValue.keyOf(pendingPrefix, id));
        if (stored == null) {
            return null;
        }
        ByteBuffer in = ByteBuffer.wrap(stored);
        return new Pending(id, Arrays.copyOfRange(stored, 2 * Long.BYTES, stored.length), in.getLong(), in.getLong());
    }

    /** Records a delivery, in place of any earlier one of that entry. */
    void deliver(Pending pending) {
        acknowledge(pending.id);
        map.put(
                StreamValue.keyOf(pendingPrefix, pending.id),
                ByteBuffer.allocate(2 * Long.BYTES + pending.consumer.length)
                        .putLong(pending.deliveredAt)
                        .putLong(pending.deliveries)
                        .put(pending.consumer)
                        .array());
        map.put(StreamValue.keyOf(ownedPrefix(pending.consumer), pending.id), new byte[0]);
    }

    /** Returns whether the entry was pending. */
    boolean acknowledge(StreamId id) {
        Pending pending = pending(id);
        if (pending != null) {
            map.remove(StreamValue.keyOf(pendingPrefix, id));
            map.remove(StreamValue.keyOf(ownedPrefix(pending.consumer), id));
        }
        return pending != null;
    }

    private byte[] ownedPrefix(byte[] consumer) {
        return StreamValue.prefix(StreamValue.OWNED, name, consumer);
    }
}
