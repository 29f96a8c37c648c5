package org.oblivium.ycsb;

import io.lettuce.core.KeyValue;
import io.lettuce.core.api.async.RedisAsyncCommands;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import site.ycsb.ByteArrayByteIterator;
import site.ycsb.ByteIterator;

/** A record as a hash. */
record HashLayout() implements Layout {
    @Override
    public CompletableFuture<Map<String, ByteIterator>> read(
            RedisAsyncCommands<String, byte[]> redis, String key, @Nullable Set<String> fields) {
        CompletionStage<Map<String, byte[]>> found = fields == null
                ? redis.hgetall(key)
                : redis.hmget(key, fields.toArray(String[]::new))
                        .thenApply(pairs -> pairs.stream()
                                .filter(KeyValue::hasValue)
                                .collect(Collectors.toMap(KeyValue::getKey, KeyValue::getValue)));
        return found.thenApply(HashLayout::wrap).toCompletableFuture();
    }

    private static Map<String, ByteIterator> wrap(Map<String, byte[]> values) {
        Map<String, ByteIterator> record = new HashMap<>();
        values.forEach((field, value) -> record.put(field, new ByteArrayByteIterator(value)));
        return record;
    }

    @Override
    public CompletableFuture<?> write(
            RedisAsyncCommands<String, byte[]> redis, String key, Map<String, ByteIterator> fields) {
        Map<String, byte[]> values = new HashMap<>();
        fields.forEach((field, value) -> values.put(field, value.toArray()));
        return redis.hset(key, values).toCompletableFuture();
    }
}
