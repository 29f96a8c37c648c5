package org.oblivium.proxy.family.internal.sortedset;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.oblivium.proxy.family.internal.collection.Members;
import org.oblivium.proxy.family.internal.sortedset.ScoredSet.Scored;
import org.oblivium.proxy.keyspace.Item;
import org.oblivium.proxy.keyspace.PagedMap;
import org.oblivium.proxy.keyspace.ValueType;

/**
 * Works out what a collection should hold, when some of its members are stored under a hash that is no longer in use.
 * Commands could not find those, so writing one again added a duplicate. The newer of the two is kept.
 */
public final class MemberRepair {
    private MemberRepair() {}

    /** The right items, in order. */
    public static List<Item> items(ValueType type, PagedMap map) {
        List<Item> stored = map.range(0, map.size());
        List<Item> items = type == ValueType.ZSET ? sortedSet(map, stored) : members(map, stored);
        items.sort(Comparator.comparing(Item::key, Arrays::compareUnsigned));
        return items;
    }

    private static List<Item> members(PagedMap map, List<Item> stored) {
        Map<byte[], List<byte[]>> values = new TreeMap<>(Arrays::compareUnsigned);
        stored.forEach(item -> values.computeIfAbsent(Members.nameOf(item), name -> new ArrayList<>(1))
                .add(item.value()));
        List<Item> items = new ArrayList<>();
        values.forEach((name, copies) -> items.add(new Item(Members.keyOf(map, name), newest(copies))));
        return items;
    }

    /** A set's values are empty. A hash's start with a serial number, and a field keeps the place that it had first. */
    private static byte[] newest(List<byte[]> copies) {
        if (copies.size() == 1 || copies.get(0).length == 0) {
            return copies.get(0);
        }
        Comparator<byte[]> bySerial =
                Comparator.comparingInt(value -> ByteBuffer.wrap(value).getInt());
        return ByteBuffer.wrap(Collections.max(copies, bySerial).clone())
                .put(Collections.min(copies, bySerial), 0, Integer.BYTES)
                .array();
    }

    /**
     * The items that are ordered by score say which members there are, since no hash is needed to remove those. Of a
     * member's scores, the newest is the one under the present hash. If none is, nothing tells their age, and the
     * highest is kept.
     */
    private static List<Item> sortedSet(PagedMap map, List<Item> stored) {
        Map<byte[], Double> findable = new TreeMap<>(Arrays::compareUnsigned);
        Map<byte[], Double> scores = new TreeMap<>(Arrays::compareUnsigned);
        // Items by name come first, and then those by score from the lowest up.
        for (Item item : stored) {
            if (ScoredSet.isByScore(item)) {
                Scored member = ScoredSet.decode(item);
                scores.merge(
                        member.name(),
                        member.score(),
                        (lower, higher) -> lower.equals(findable.get(member.name())) ? lower : higher);
            } else if (Arrays.equals(item.key(), Members.keyOf(map, Members.nameOf(item)))) {
                findable.put(Members.nameOf(item), ScoredSet.score(item.value()));
            }
        }
        List<Item> items = new ArrayList<>();
        scores.forEach((name, score) -> {
            items.add(new Item(Members.keyOf(map, name), ScoredSet.stored(score)));
            items.add(new Item(ScoredSet.place(score, name), new byte[0]));
        });
        return items;
    }
}
