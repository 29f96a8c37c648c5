package org.oblivium.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.metrics.CommandLatencyRecorder;
import io.lettuce.core.output.IntegerOutput;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.output.ValueListOutput;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.resource.ClientResources;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Failure;
import org.oblivium.spi.SettingException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A store on a Redis server. An object's key is the namespace, a colon and its label.
 *
 * <p>A read is {@code WATCH fence} and one {@code MGET} of the fence and the labels. A write is one {@code MSET} and
 * one {@code DEL} inside {@code MULTI}, which Redis drops if the fence has been touched since. It is not waited for,
 * so a round's write and the next round's read share a round trip.
 *
 * <p>Lettuce's own reconnecting is off, since it would replay commands without the {@code WATCH}. Any failure closes
 * the connection, and the next read opens another.
 */
public final class RedisStore implements Store {
    private static final Logger LOG = LoggerFactory.getLogger(RedisStore.class);
    private static final ByteArrayCodec CODEC = ByteArrayCodec.INSTANCE;
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(3);
    private static final long LEAST_PATIENCE_SECONDS = 10;
    private static final long MOST_PATIENCE_SECONDS = 160;
    private static final String FORM = "backend must have the form redis://[[user]:password@]host[:port][/database]";

    private final RedisURI uri;
    private final String namespace;
    private final byte[] prefix;
    private final byte[] fenceKey;
    private final ClientResources resources;
    private final RedisClient client;
    private final List<Future<?>> unanswered = new ArrayList<>();
    private @Nullable StatefulRedisConnection<byte[], byte[]> connection;
    private long patienceSeconds = LEAST_PATIENCE_SECONDS;
    private boolean evictionChecked;

    /** The connection is made at the first read. */
    public RedisStore(String address, String namespace) {
        uri = parse(address);
        uri.setTimeout(CONNECT_TIMEOUT);
        this.namespace = namespace;
        prefix = (namespace + ":").getBytes(UTF_8);
        fenceKey = (namespace + ":fence").getBytes(UTF_8);
        resources = ClientResources.builder()
                .commandLatencyRecorder(CommandLatencyRecorder.disabled())
                .build();
        client = RedisClient.create(resources);
        client.setOptions(ClientOptions.builder()
                .autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .protocolVersion(ProtocolVersion.RESP2)
                .timeoutOptions(TimeoutOptions.builder().timeoutCommands(false).build())
                .socketOptions(
                        SocketOptions.builder().connectTimeout(CONNECT_TIMEOUT).build())
                .build());
    }

    /**
     * Checks an address without connecting.
     *
     * @throws SettingException if it is malformed. The message leaves the address out, as it may hold a password.
     */
    public static void checkAddress(String address) {
        parse(address);
    }

    private static RedisURI parse(String address) {
        try {
            RedisURI parsed = RedisURI.create(address);
            if (parsed.getHost() == null || parsed.getHost().matches("[^\\[]*[:@].*")) {
                throw new SettingException(FORM);
            }
            return parsed;
        } catch (IllegalArgumentException | IllegalStateException e) {
            throw new SettingException(FORM);
        }
    }

    @Override
    public Reading read(byte[] labels) throws StoreException {
        try {
            RedisAsyncCommands<byte[], byte[]> redis = connection().async();
            unanswered.add(redis.watch(fenceKey));
            Future<List<byte[]>> reply = redis.dispatch(
                    CommandType.MGET, new ValueListOutput<>(CODEC), new BulkArguments(prefix, labels).after(fenceKey));
            connection().flushCommands();
            for (Future<?> earlier : unanswered) {
                earlier.get(patienceSeconds, TimeUnit.SECONDS);
            }
            unanswered.clear();
            List<byte[]> found = reply.get(patienceSeconds, TimeUnit.SECONDS);
            patienceSeconds = LEAST_PATIENCE_SECONDS;
            if (found.size() != 1 + labels.length / LABEL_BYTES) {
                throw new RedisException("MGET returned " + found.size() + " values");
            }
            return new Reading(found.get(0), found.subList(1, found.size()));
        } catch (TimeoutException e) {
            long waited = patienceSeconds;
            // A large round on a slow link must get through in the end.
            patienceSeconds = Math.min(2 * waited, MOST_PATIENCE_SECONDS);
            disconnect();
            throw new StoreException(this, "did not answer in " + waited + " s");
        } catch (RedisException | ExecutionException | CancellationException e) {
            throw failure(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw failure(e);
        }
    }

    @Override
    public void write(Batch batch, byte[] fence) throws StoreException {
        StatefulRedisConnection<byte[], byte[]> watching = requireNonNull(connection, "a write needs a read before it");
        try {
            RedisAsyncCommands<byte[], byte[]> redis = watching.async();
            unanswered.add(redis.multi());
            RedisFuture<?> written = redis.dispatch(
                    CommandType.MSET,
                    new StatusOutput<>(CODEC),
                    new BulkArguments(prefix, batch.labels(), batch.objects()).after(fenceKey, fence));
            RedisFuture<?> deleted = batch.deleteCount() == 0
                    ? written
                    : redis.dispatch(
                            CommandType.DEL, new IntegerOutput<>(CODEC), new BulkArguments(prefix, batch.deletes()));
            // A refused command names the cause, such as OOM. EXEC only says that one was refused.
            unanswered.add(redis.exec().toCompletableFuture().handle((result, error) -> {
                if (error != null) {
                    throw new RedisException(firstError(List.of(written, deleted), error));
                }
                return result;
            }));
            watching.flushCommands();
        } catch (RedisException e) {
            throw failure(e);
        }
    }

    private static String firstError(List<RedisFuture<?>> commands, Throwable fallback) {
        return commands.stream()
                .map(RedisFuture::getError)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(Failure.reason(fallback));
    }

    private StatefulRedisConnection<byte[], byte[]> connection() {
        if (connection == null) {
            connection = client.connect(CODEC, uri);
            // If MULTI were refused later, the writes behind it would run unguarded.
            connection.sync().multi();
            connection.sync().exec();
            warnOfEviction(connection);
            connection.setAutoFlushCommands(false);
        }
        return connection;
    }

    private void warnOfEviction(StatefulRedisConnection<byte[], byte[]> open) {
        if (evictionChecked) {
            return;
        }
        evictionChecked = true;
        try {
            if (open.sync().info("memory").contains("maxmemory_policy:allkeys")) {
                LOG.warn("{} may evict keys, which destroys data; set its maxmemory-policy to noeviction", describe());
            }
        } catch (RedisException e) {
            LOG.warn("cannot tell whether {} evicts keys; its maxmemory-policy must be noeviction", describe());
        }
    }

    private StoreException failure(Exception cause) {
        boolean reached = connection != null;
        disconnect();
        return new StoreException(this, reached ? "failed" : "cannot be reached", cause);
    }

    private void disconnect() {
        unanswered.clear();
        if (connection != null) {
            connection.close();
            connection = null;
        }
    }

    @Override
    public boolean connected() {
        return connection != null && connection.isOpen();
    }

    @Override
    public String describe() {
        return "the store at " + uri.getHost() + ":" + uri.getPort() + "/" + uri.getDatabase() + " (namespace "
                + namespace + ")";
    }

    @Override
    public void close() {
        disconnect();
        client.shutdown(Duration.ZERO, Duration.ofSeconds(1));
        resources.shutdown(0, 1, TimeUnit.SECONDS).awaitUninterruptibly(1, TimeUnit.SECONDS);
    }
}
