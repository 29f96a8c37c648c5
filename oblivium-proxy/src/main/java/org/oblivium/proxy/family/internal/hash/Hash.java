package org.oblivium.proxy.family.internal.hash;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.family.internal.collection.Members;
import org.oblivium.proxy.keyspace.Item;
import org.oblivium.proxy.keyspace.Key;
import org.oblivium.proxy.keyspace.ValueType;

/**
 * A hash. Each stored value starts with a serial number, so that fields come back in the order in which they were
 * added.
 */
public final class Hash {
    public final Members members;

    public Hash(Key key) {
        members = new Members(key, ValueType.HASH);
    }

    public byte @Nullable [] get(byte[] field) {
        byte[] stored = members.get(field);
        return stored == null ? null : value(stored);
    }

    /** Sets fields and values that come in turn, saves, and returns how many fields are new. */
    public int putAll(List<byte[]> fieldsAndValues) {
        members.prefetch(IntStream.range(0, fieldsAndValues.size() / 2)
                .mapToObj(pair -> fieldsAndValues.get(2 * pair))
                .toList());
        int added = 0;
        for (int i = 0; i < fieldsAndValues.size(); i += 2) {
            byte[] old = members.get(fieldsAndValues.get(i));
            byte[] value = fieldsAndValues.get(i + 1);
            int serial = old == null
                    ? members.map.nextSerial()
                    : ByteBuffer.wrap(old).getInt();
            members.put(
                    fieldsAndValues.get(i),
                    ByteBuffer.allocate(Integer.BYTES + value.length)
                            .putInt(serial)
                            .put(value)
                            .array());
            added += old == null ? 1 : 0;
        }
        members.map.save();
        return added;
    }

    /** All fields and values, in turn. */
    public List<byte[]> all() {
        return flatten(members.all());
    }

    /** The fields and values of stored items, in turn and oldest first. */
    static List<byte[]> flatten(List<Item> items) {
        return items.stream()
                .sorted(Comparator.comparingInt(
                        item -> ByteBuffer.wrap(item.value()).getInt()))
                .flatMap(item -> Stream.of(item.key(), value(item.value())))
                .toList();
    }

    static byte[] value(byte[] stored) {
        return Arrays.copyOfRange(stored, Integer.BYTES, stored.length);
    }
}
