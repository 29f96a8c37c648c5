package org.oblivium.ycsb;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.Range;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisException;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.ZRange;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.resource.ClientResources;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.Vector;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.DBException;
import site.ycsb.Status;

/**
 * YCSB's operations as Redis commands, on one connection for each of its threads. Oblivium and plain Redis get the same.
 *
 * <p>A record's key is its table, a colon and its name. For scans, a sorted set holds the names in their order; a scan
 * reads a range of it, and then all its records in one pipeline. A command is never sent twice, and fails after a minute.
 */
public final class RedisBinding extends DB {
    /** Its threads are daemons, and serve all connections. */
    private static final ClientResources SHARED = ClientResources.create();

    private @Nullable Link link;
    private boolean complained;

    private record Link(RedisClient client, RedisAsyncCommands<String, byte[]> redis, BindingSettings settings) {}

    @Override
    public void init() throws DBException {
        BindingSettings settings;
        try {
            settings = BindingSettings.of(getProperties());
        } catch (IllegalArgumentException e) {
            throw new DBException(e.getMessage(), e);
        }
        RedisClient client = RedisClient.create(SHARED, settings.uri());
        client.setOptions(ClientOptions.builder()
                .autoReconnect(false)
                .timeoutOptions(TimeoutOptions.enabled())
                .build());
        try {
            link = new Link(
                    client,
                    client.connect(RedisCodec.of(StringCodec.UTF8, ByteArrayCodec.INSTANCE))
                            .async(),
                    settings);
        } catch (RedisException e) {
            client.shutdown();
            throw new DBException(
                    "cannot connect to " + settings.uri().getHost() + ":"
                            + settings.uri().getPort() + ": " + reason(e),
                    e);
        }
    }

    @Override
    public void cleanup() {
        if (link != null) {
            link.client.shutdown();
        }
    }

    @Override
    public Status read(String table, String name, @Nullable Set<String> fields, Map<String, ByteIterator> result) {
        return attempt(link -> {
            Map<String, ByteIterator> record = link.settings
                    .layout()
                    .read(link.redis, key(table, name), fields)
                    .join();
            result.putAll(record);
            return record.isEmpty() ? Status.NOT_FOUND : Status.OK;
        });
    }

    /** Finding nothing counts as a failure: YCSB starts at a record that exists, so the index must be missing. */
    @Override
    @SuppressWarnings({"JdkObsolete", "NonApiType"}) // The signature is YCSB's.
    public Status scan(
            String table,
            String first,
            int count,
            @Nullable Set<String> fields,
            Vector<HashMap<String, ByteIterator>> result) {
        return attempt(link -> {
            Range<byte[]> range =
                    Range.from(Range.Boundary.including(first.getBytes(UTF_8)), Range.Boundary.unbounded());
            List<byte[]> names = link.redis
                    .zrange(index(table), ZRange.byLex(range).limit(0, count))
                    .toCompletableFuture()
                    .join();
            List<CompletableFuture<Map<String, ByteIterator>>> records = names.stream()
                    .map(name -> link.settings.layout().read(link.redis, key(table, new String(name, UTF_8)), fields))
                    .toList();
            records.forEach(record -> result.add(new HashMap<>(record.join())));
            return names.isEmpty() || result.stream().anyMatch(Map::isEmpty) ? Status.NOT_FOUND : Status.OK;
        });
    }

    @Override
    public Status update(String table, String name, Map<String, ByteIterator> values) {
        return attempt(link -> await(link.settings.layout().write(link.redis, key(table, name), values)));
    }

    /** The record goes first, so that the index never names one that is missing. */
    @Override
    public Status insert(String table, String name, Map<String, ByteIterator> values) {
        return attempt(link -> await(
                link.settings.layout().write(link.redis, key(table, name), values),
                link.settings.indexed()
                        ? link.redis.zadd(index(table), 0, name.getBytes(UTF_8)).toCompletableFuture()
                        : CompletableFuture.completedFuture(0)));
    }

    @Override
    public Status delete(String table, String name) {
        return attempt(link -> {
            if (link.settings.indexed()) {
                link.redis
                        .zrem(index(table), name.getBytes(UTF_8))
                        .toCompletableFuture()
                        .join();
            }
            return link.redis.del(key(table, name)).toCompletableFuture().join() == 0 ? Status.NOT_FOUND : Status.OK;
        });
    }

    private static Status await(CompletableFuture<?>... commands) {
        CompletableFuture.allOf(commands).join();
        return Status.OK;
    }

    /** YCSB counts failures without saying why, so each connection prints the reason for its first. */
    private Status attempt(Function<Link, Status> operation) {
        try {
            return operation.apply(requireNonNull(link, "init has not been called"));
        } catch (RedisException | CompletionException | CancellationException | IllegalArgumentException e) {
            if (!complained) {
                System.err.println("ycsb: " + reason(e));
                complained = true;
            }
            return Status.ERROR;
        }
    }

    private static String reason(Throwable failure) {
        return failure.getCause() == null ? String.valueOf(failure.getMessage()) : reason(failure.getCause());
    }

    private static String key(String table, String name) {
        return table + ":" + name;
    }

    private static String index(String table) {
        return table + "/index";
    }
}
