package org.oblivium.store;

import io.lettuce.core.RedisException;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.IntegerOutput;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.output.ValueListOutput;
import io.lettuce.core.protocol.CommandType;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Failure;

/**
 * A store on a Redis server. An object's key is the namespace, a colon and its label.
 *
 * <p>A read is {@code WATCH fence} and one {@code MGET} of the fence and the labels. A write is {@code MSET}s and
 * one {@code DEL} inside {@code MULTI}, which Redis drops if the fence has been touched since. It is not waited for,
 * so a round's write and the next round's read share a round trip.
 */
public final class RedisStore implements PipelinedStore {
    private static final ByteArrayCodec CODEC = ByteArrayCodec.INSTANCE;

    private final RedisLink link;
    private final @Nullable RedisRows rows;
    private boolean met;

    /** The connection is made at the first read. */
    public RedisStore(RedisAddress address, String namespace) {
        this(address, namespace, null);
    }

    RedisStore(RedisAddress address, String namespace, @Nullable RedisRows rows) {
        this.rows = rows;
        link = new RedisLink(this, address, namespace, this::greet);
    }

    public RedisStore(String address, String namespace) {
        this(RedisAddress.parse("backend", address), namespace);
    }

    private void greet(StatefulRedisConnection<byte[], byte[]> connection) {
        // If MULTI were refused later, the writes behind it would run unguarded.
        try {
            connection.sync().multi();
            connection.sync().exec();
        } catch (RedisException e) {
            throw Failure.reason(e).startsWith(NodeCommand.REFUSED) && !met
                    ? Failure.of(describe() + " cannot be used", e)
                    : e;
        }
        met = true;
        link.warnOfEviction(connection);
    }

    @Override
    public Reading read(byte[] labels) throws StoreException {
        return ask(labels).await();
    }

    @Override
    public Pending ask(byte[] labels) throws StoreException {
        return link.ask(labels.length / LABEL_BYTES, redis -> {
            link.expect(redis.watch(link.fenceKey()));
            return get(redis, labels);
        });
    }

    /** A new connection would have no {@code WATCH}, and the next write would go unguarded. */
    @Override
    public Pending peek(byte[] labels) throws StoreException {
        if (!link.connected()) {
            throw new StoreException(this, "dropped the connection");
        }
        return link.ask(labels.length / LABEL_BYTES, redis -> get(redis, labels));
    }

    private Future<List<byte[]>> get(RedisAsyncCommands<byte[], byte[]> redis, byte[] labels) {
        if (rows != null) {
            return rows.read(redis, link, labels);
        }
        return redis.dispatch(
                CommandType.MGET,
                new ValueListOutput<>(CODEC),
                link.keys(labels).after(link.fenceKey()));
    }

    @Override
    public void write(Batch batch, byte[] fence) throws StoreException {
        link.send(redis -> {
            RedisFuture<?> begun = redis.multi();
            List<BulkArguments> pieces =
                    link.pieces(rows == null ? batch.labels() : rows.firsts(batch.labels()), batch.objects());
            pieces.get(0).after(link.fenceKey(), fence);
            List<RedisFuture<?>> queued = new ArrayList<>();
            pieces.forEach(piece -> queued.add(redis.dispatch(CommandType.MSET, new StatusOutput<>(CODEC), piece)));
            if (batch.deleteCount() > 0) {
                queued.add(redis.dispatch(CommandType.DEL, new IntegerOutput<>(CODEC), link.keys(batch.deletes())));
            }
            // A refused command names the cause, such as OOM. EXEC only says that one was refused.
            return List.of(begun, redis.exec().toCompletableFuture().handle((result, error) -> {
                if (error != null) {
                    throw new RedisException(firstError(queued, error));
                }
                return result;
            }));
        });
    }

    private static String firstError(List<RedisFuture<?>> commands, Throwable fallback) {
        return commands.stream()
                .map(RedisFuture::getError)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(Failure.reason(fallback));
    }

    @Override
    public boolean connected() {
        return link.connected();
    }

    @Override
    public String describe() {
        return link.describe();
    }

    @Override
    public void close() {
        link.close();
    }

    @Override
    public void erase() throws StoreException {
        link.erase();
    }
}
