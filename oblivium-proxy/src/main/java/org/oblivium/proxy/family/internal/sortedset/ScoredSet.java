package org.oblivium.proxy.family.internal.sortedset;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.family.internal.collection.Members;
import org.oblivium.proxy.family.internal.collection.Span;
import org.oblivium.proxy.keyspace.Item;
import org.oblivium.proxy.keyspace.Key;
import org.oblivium.proxy.keyspace.PagedMap;
import org.oblivium.proxy.keyspace.ValueType;

/**
 * A sorted set. Each member is stored as two items. One is among the {@link Members}, and maps its name to its score.
 * The other comes after all of those, and its key is a byte 1, the score in a form that sorts, and the name. So a
 * member's rank by score is the rank of that second item, less the number of members.
 */
public final class ScoredSet {
    private static final int PREFIX_BYTES = 1 + Long.BYTES;
    private static final byte[] NO_VALUE = {};

    public record Scored(byte[] name, double score) {
        static final Comparator<Scored> ORDER = Comparator.<Scored>comparingDouble(member -> member.score + 0.0)
                .thenComparing(Scored::name, Arrays::compareUnsigned);

        static Scored of(Item member) {
            return new Scored(member.key(), ScoredSet.score(member.value()));
        }

        List<Reply> pair() {
            return List.of(Reply.bulk(name), new Reply.Decimal(score));
        }
    }

    public final Members members;

    private final PagedMap map;

    public ScoredSet(Key key) {
        members = new Members(key, ValueType.ZSET);
        map = members.map;
    }

    static byte[] stored(double score) {
        return ByteBuffer.allocate(Double.BYTES).putDouble(score + 0.0).array();
    }

    static double score(byte[] stored) {
        return ByteBuffer.wrap(stored).getDouble();
    }

    /** The place in the order at which a member with this score and name is, or would be. */
    static byte[] place(double score, byte[] name) {
        long bits = Double.doubleToLongBits(score + 0.0);
        return ByteBuffer.allocate(PREFIX_BYTES + name.length)
                .put((byte) 1)
                .putLong(bits ^ (bits >> 63 | Long.MIN_VALUE))
                .put(name)
                .array();
    }

    /** The place before all members with this score, or after them all. */
    public static byte[] edge(double score, boolean after) {
        byte[] edge = place(score, NO_VALUE);
        ByteBuffer number = ByteBuffer.wrap(edge);
        number.putLong(1, number.getLong(1) + (after ? 1 : 0));
        return edge;
    }

    public int size() {
        return members.size();
    }

    @Nullable
    public Double scoreOf(byte[] name) {
        byte[] stored = members.get(name);
        return stored == null ? null : score(stored);
    }

    public void prefetchPlace(byte[] place) {
        map.prefetch(place);
    }

    /** How many members come before a place. */
    int rank(byte[] place) {
        return map.rank(place) - size();
    }

    /** The members from one place up to another. */
    public Span between(byte[] from, byte[] to) {
        prefetchPlace(to);
        return new Span(rank(from), rank(to));
    }

    public void prefetch(Span span) {
        map.prefetch(size() + span.from(), size() + span.to());
    }

    public List<Scored> range(Span span) {
        return map.range(size() + span.from(), size() + span.to()).stream()
                .map(ScoredSet::decode)
                .toList();
    }

    /** Takes effect at {@link #save}. */
    void put(byte[] name, @Nullable Double oldScore, double score) {
        if (oldScore != null) {
            map.remove(place(oldScore, name));
        }
        members.put(name, stored(score));
        map.put(place(score, name), NO_VALUE);
    }

    /** Fills an empty set with distinct members. */
    public void fill(Collection<Scored> scored) {
        scored.forEach(member -> put(member.name, null, member.score));
        save();
    }

    void removeAll(Collection<Scored> scored) {
        for (Scored member : scored) {
            members.remove(member.name);
            map.remove(place(member.score, member.name));
        }
        save();
    }

    void save() {
        map.save();
    }

    /** Whether an item is of the second kind, which {@link #decode} reads. */
    static boolean isByScore(Item item) {
        return item.key()[0] == 1;
    }

    static Scored decode(Item item) {
        long bits = ByteBuffer.wrap(item.key()).getLong(1);
        double score = Double.longBitsToDouble(bits ^ (~bits >> 63 | Long.MIN_VALUE));
        return new Scored(Arrays.copyOfRange(item.key(), PREFIX_BYTES, item.key().length), score);
    }
}
