package org.oblivium.proxy.family.internal.stream;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.oblivium.proxy.family.internal.collection.Span;
import org.oblivium.proxy.family.internal.rdb.RdbInput;
import org.oblivium.proxy.family.internal.rdb.RdbOutput;
import org.oblivium.proxy.family.internal.stream.StreamGroup.Pending;
import org.oblivium.proxy.family.internal.stream.StreamValue.Header;
import org.oblivium.proxy.text.Text;

/** A stream in RDB: listpacks of entries whose ids are relative to a master id, the header, and then the groups. */
public final class StreamPayload {
    private static final int ENTRIES_PER_NODE = 100;
    private static final int DELETED = 1;
    private static final int SAME_FIELDS = 2;

    private StreamPayload() {}

    public static void write(StreamValue stream, RdbOutput out) {
        stream.map.prefetch(0, stream.map.size());
        List<StreamValue.Entry> entries = stream.entries(stream.all());
        out.writeLength((entries.size() + ENTRIES_PER_NODE - 1L) / ENTRIES_PER_NODE);
        for (int first = 0; first < entries.size(); first += ENTRIES_PER_NODE) {
            List<StreamValue.Entry> node = entries.subList(first, Math.min(entries.size(), first + ENTRIES_PER_NODE));
            StreamId master = node.get(0).id();
            // The master entry: the live and deleted counts, one field that no entry shares, and a terminator.
            List<byte[]> pack = numbers(node.size(), 0, 1, 0, 0);
            for (StreamValue.Entry entry : node) {
                pack.addAll(numbers(
                        0,
                        entry.id().millis() - master.millis(),
                        entry.id().sequence() - master.sequence(),
                        entry.words().size() / 2));
                pack.addAll(entry.words());
                pack.addAll(numbers(entry.words().size() + 4L));
            }
            out.writeLength(StreamId.BYTES).writeRaw(raw(master)).writeListpack(pack);
        }
        Header header = stream.header();
        out.writeLength(header.length());
        Stream.of(header.last(), stream.firstId(), header.greatestDeleted())
                .forEach(id -> out.writeLength(id.millis()).writeLength(id.sequence()));
        out.writeLength(header.added()).writeLength(stream.groups().size());
        for (StreamGroup group : stream.groups()) {
            StreamGroup.Place place = group.place();
            out.writeString(group.name)
                    .writeLength(place.lastDelivered().millis())
                    .writeLength(place.lastDelivered().sequence())
                    .writeLength(place.entriesRead());
            out.writeLength(group.pendingRanks(null).size());
            group.pending(group.pendingRanks(null))
                    .forEach(pending -> out.writeRaw(raw(pending.id()))
                            .writeLittleEndian(pending.deliveredAt(), 8)
                            .writeLength(pending.deliveries()));
            out.writeLength(group.consumers().size());
            for (StreamGroup.Member consumer : group.consumers()) {
                Span owned = group.pendingRanks(consumer.name());
                out.writeString(consumer.name())
                        .writeLittleEndian(consumer.seenAt(), 8)
                        .writeLength(owned.size());
                group.pending(owned).forEach(pending -> out.writeRaw(raw(pending.id())));
            }
        }
    }

    /** {@code counted} is false for Redis 5 and 6, which kept no counts of what was added and read. */
    public static void read(RdbInput in, StreamValue stream, boolean counted) {
        Set<StreamId> ids = new HashSet<>();
        in.readList(() -> readNode(
                        StreamId.read(ByteBuffer.wrap(in.readString())),
                        in.readListpack().iterator()))
                .forEach(node -> node.forEach(entry -> {
                    ids.add(entry.id());
                    stream.put(entry);
                }));
        Supplier<StreamId> id = () -> new StreamId(in.readLength(), in.readLength());
        Supplier<StreamId> rawId = () -> StreamId.read(ByteBuffer.wrap(in.readRaw(StreamId.BYTES)));
        RdbInput.require(in.readLength() == ids.size());
        List<StreamId> marks = Stream.generate(id).limit(counted ? 3 : 1).toList();
        RdbInput.require(ids.stream().noneMatch(entry -> entry.isAfter(marks.get(0))));
        stream.setHeader(new Header(
                ids.size(),
                marks.get(0),
                counted ? marks.get(2) : StreamId.MIN,
                counted ? in.readLength() : ids.size()));
        stream.map.save();
        for (long groups = in.readLength(); groups != 0; groups--) {
            StreamGroup group = new StreamGroup(stream, in.readString());
            StreamId delivered = id.get();
            group.setPlace(new StreamGroup.Place(delivered, counted ? in.readLength() : stream.addedUpTo(delivered)));
            Map<StreamId, Pending> unowned = new HashMap<>();
            in.readList(() -> new Pending(rawId.get(), new byte[0], in.readSigned(8), in.readLength()))
                    .forEach(pending -> unowned.put(pending.id(), pending));
            for (long consumers = in.readLength(); consumers != 0; consumers--) {
                byte[] consumer = in.readString();
                group.see(consumer, in.readSigned(8));
                for (StreamId owned : in.readList(rawId)) {
                    Pending pending = Optional.ofNullable(unowned.remove(owned)).orElseThrow();
                    group.deliver(new Pending(owned, consumer, pending.deliveredAt(), pending.deliveries()));
                }
            }
        }
        stream.map.save();
    }

    private static List<StreamValue.Entry> readNode(StreamId master, Iterator<byte[]> pack) {
        LongSupplier number = () -> Text.integer(pack.next()).orElseThrow();
        long count = number.getAsLong() + number.getAsLong();
        List<byte[]> sharedFields =
                Stream.generate(pack::next).limit(number.getAsLong()).toList();
        pack.next();
        List<StreamValue.Entry> entries = new ArrayList<>();
        for (; count > 0; count--) {
            long flags = number.getAsLong();
            StreamId id = new StreamId(master.millis() + number.getAsLong(), master.sequence() + number.getAsLong());
            List<byte[]> words = new ArrayList<>();
            if ((flags & SAME_FIELDS) == 0) {
                Stream.generate(pack::next).limit(2 * number.getAsLong()).forEachOrdered(words::add);
            } else {
                sharedFields.forEach(field -> words.addAll(List.of(field, pack.next())));
            }
            pack.next();
            if ((flags & DELETED) == 0) {
                entries.add(new StreamValue.Entry(id, words));
            }
        }
        return entries;
    }

    private static List<byte[]> numbers(long... values) {
        return Arrays.stream(values).mapToObj(Text::bytes).collect(Collectors.toCollection(ArrayList::new));
    }

    private static byte[] raw(StreamId id) {
        return StreamValue.keyOf(new byte[0], id);
    }
}
