package org.oblivium.ycsb;

import io.lettuce.core.api.async.RedisAsyncCommands;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import site.ycsb.ByteIterator;

/** How a record lies under its key. Each method sends its commands and returns at once. */
sealed interface Layout permits HashLayout, ValueLayout {
    /** These fields, or all of them for null. A record that is missing has none. */
    CompletableFuture<Map<String, ByteIterator>> read(
            RedisAsyncCommands<String, byte[]> redis, String key, @Nullable Set<String> fields);

    /** Writes some fields of a record, or all. */
    CompletableFuture<?> write(RedisAsyncCommands<String, byte[]> redis, String key, Map<String, ByteIterator> fields);
}
