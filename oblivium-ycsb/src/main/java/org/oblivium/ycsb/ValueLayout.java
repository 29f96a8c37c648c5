package org.oblivium.ycsb;

import io.lettuce.core.api.async.RedisAsyncCommands;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import site.ycsb.ByteArrayByteIterator;
import site.ycsb.ByteIterator;

/**
 * A record as one string: its fields end to end, with nothing between them. So a whole record is one {@code GET} or
 * {@code SET} of exactly its size, and one field is changed atomically by {@code SETRANGE}.
 *
 * @param offsets where each field starts, by its name
 */
record ValueLayout(Map<String, Integer> offsets, int fieldBytes) implements Layout {
    @Override
    public CompletableFuture<Map<String, ByteIterator>> read(
            RedisAsyncCommands<String, byte[]> redis, String key, @Nullable Set<String> fields) {
        return redis.get(key)
                .thenApply(value -> split(value, fields == null ? offsets.keySet() : fields))
                .toCompletableFuture();
    }

    private Map<String, ByteIterator> split(byte @Nullable [] value, Set<String> fields) {
        Map<String, ByteIterator> record = new HashMap<>();
        if (value != null) {
            check(value.length == offsets.size() * fieldBytes, "a record's length is not fieldcount times fieldlength");
            fields.forEach(field -> record.put(field, new ByteArrayByteIterator(value, offset(field), fieldBytes)));
        }
        return record;
    }

    @Override
    public CompletableFuture<?> write(
            RedisAsyncCommands<String, byte[]> redis, String key, Map<String, ByteIterator> fields) {
        if (fields.size() < offsets.size()) {
            return CompletableFuture.allOf(fields.entrySet().stream()
                    .map(field -> redis.setrange(key, offset(field.getKey()), bytes(field.getValue()))
                            .toCompletableFuture())
                    .toArray(CompletableFuture<?>[]::new));
        }
        byte[] record = new byte[offsets.size() * fieldBytes];
        fields.forEach((field, value) -> System.arraycopy(bytes(value), 0, record, offset(field), fieldBytes));
        return redis.set(key, record).toCompletableFuture();
    }

    private int offset(String field) {
        int offset = offsets.getOrDefault(field, -1);
        check(offset >= 0, "a field's name is not fieldnameprefix and a number below fieldcount");
        return offset;
    }

    private byte[] bytes(ByteIterator value) {
        byte[] bytes = value.toArray();
        check(bytes.length == fieldBytes, "a field's length is not fieldlength");
        return bytes;
    }

    private static void check(boolean condition, String problem) {
        if (!condition) {
            throw new IllegalArgumentException(problem);
        }
    }
}
