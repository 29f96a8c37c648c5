package org.oblivium.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.output.ValueListOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.oblivium.io.Failure;
import org.oblivium.spi.StoreNeed;

/**
 * A store that runs steps, as {@link SteppingStore} describes, at the far end of a Redis connection. The first
 * connection finds out whether that is a storage node, or a stock Redis that needs the step's script. Both leave the
 * same keys. A write is not waited for, so a batch and the reading of its results share one round trip.
 */
public final class RedisStepStore implements Store {
    private static final ByteArrayCodec CODEC = ByteArrayCodec.INSTANCE;

    /**
     * KEYS: the fence, each request's label, each result's. One MSET makes the batch whole or absent, even at OOM. Lua
     * would let as much garbage pile up as the requests are long, and steps slow down once it outgrows the processor's cache.
     */
    private static final String BATCH_SCRIPT = """
            if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then
              return redis.status_reply('FENCED')
            end
            local size, sources, requests = tonumber(ARGV[3]), ARGV[4], ARGV[5]
            local count = #sources
            local writes, result = {KEYS[1], ARGV[2]}, nil
            for i = 1, count do
              local source, at = string.sub(sources, i, i), (i - 1) * (#requests / count) + 1
              if source == 'c' then
                result = string.sub(requests, at, at + size - 1)
              else
                local object = source == 'r' and result or redis.pcall('GET', KEYS[1 + i])
                if type(object) == 'string' and #object == size then
                  result = step(object, requests, at)
                  collectgarbage()
                else
                  result = string.rep('\\0', size)
                end
              end
              writes[2 * i + 1], writes[2 * i + 2] = KEYS[1 + count + i], result
            end
            return redis.call('MSET', unpack(writes))
            """;

    private final RedisLink link;
    private final String namespace;
    private final StoreNeed.Stepped need;
    private final Supplier<NodeCommand.KeyClaim> keyClaims;
    private byte[] seenFence = {};
    private String scriptDigest = "";
    private boolean met;
    private boolean scripted;

    /** The connection is made at the first read, which throws a {@link Failure} if the server cannot run the step. */
    public RedisStepStore(
            RedisAddress address, String namespace, StoreNeed.Stepped need, Supplier<NodeCommand.KeyClaim> keyClaims) {
        link = new RedisLink(this, address, namespace, this::greet);
        this.namespace = namespace;
        this.need = need;
        this.keyClaims = keyClaims;
    }

    private void greet(StatefulRedisConnection<byte[], byte[]> connection) {
        NodeCommand.KeyClaim keyClaim = keyClaims.get();
        offerKey(connection, keyClaim.wrappedKey());
        boolean node = isNode(connection, keyClaim);
        if (met && node == scripted) {
            throw new RedisException("a storage node and a plain Redis have changed places; restart the proxy");
        }
        if (!node) {
            String script = need.step().script();
            if (script == null) {
                throw new Failure(describe() + " is a plain Redis, which cannot run "
                        + need.step().name() + "; start 'oblivium storage-node' beside it and use that as the backend");
            }
            try {
                scriptDigest = connection.sync().scriptLoad(script + BATCH_SCRIPT);
            } catch (RedisCommandExecutionException e) {
                throw isDenial(e) ? refusal("does not allow Lua scripts; use 'oblivium storage-node'", e) : e;
            }
            link.warnOfEviction(connection);
        }
        met = need.step().keyPurpose() == null || keyClaim.proof().length > 0;
        scripted = !node;
    }

    private static void offerKey(StatefulRedisConnection<byte[], byte[]> connection, byte[] wrappedKey) {
        if (wrappedKey.length == 0) {
            return;
        }
        try {
            connection
                    .sync()
                    .dispatch(
                            NodeCommand.KEY.keyword(),
                            new StatusOutput<>(CODEC),
                            new CommandArgs<>(CODEC).add(wrappedKey));
        } catch (RedisCommandExecutionException e) {
            // A plain Redis and a node of the first release do not know the command. OPEN tells whether that matters.
            if (!isDenial(e) && !Failure.reason(e).startsWith(NodeCommand.REFUSED)) {
                throw e;
            }
        }
    }

    private boolean isNode(StatefulRedisConnection<byte[], byte[]> connection, NodeCommand.KeyClaim keyClaim) {
        CommandArgs<byte[], byte[]> hello = new CommandArgs<>(CODEC)
                .add(NodeCommand.VERSION)
                .add(namespace.getBytes(UTF_8))
                .add(need.step().name())
                .add(need.objectBytes())
                .add(keyClaim.scope().getBytes(UTF_8))
                .add(keyClaim.proof());
        try {
            connection.sync().dispatch(NodeCommand.OPEN.keyword(), new StatusOutput<>(CODEC), hello);
            return true;
        } catch (RedisCommandExecutionException e) {
            if (isDenial(e)) {
                return false;
            }
            throw Failure.reason(e).startsWith(NodeCommand.REFUSED) ? refusal("cannot be used", e) : e;
        }
    }

    static boolean isDenial(RedisException e) {
        String reason = Failure.reason(e);
        return reason.startsWith("ERR unknown command") || reason.startsWith("NOPERM");
    }

    /** At start this ends the program. Later it is one more fault of the store, which may pass. */
    private RuntimeException refusal(String problem, RedisException cause) {
        return met ? cause : Failure.of(describe() + " " + problem, cause);
    }

    @Override
    public Reading read(byte[] labels) throws StoreException {
        Reading reading = link.read(
                labels.length / LABEL_BYTES,
                redis -> scripted
                        ? redis.dispatch(
                                CommandType.MGET,
                                new ValueListOutput<>(CODEC),
                                link.keys(SteppingStore.resultLabels(labels)).after(link.fenceKey()))
                        : redis.dispatch(
                                NodeCommand.READ.keyword(),
                                new ValueListOutput<>(CODEC),
                                new CommandArgs<>(CODEC).add(labels)));
        seenFence = Objects.requireNonNullElse(reading.fence(), new byte[0]);
        if (!met) {
            // The step's key did not exist yet. The next connection names it.
            link.disconnect();
        }
        return reading;
    }

    @Override
    public void write(Batch batch, byte[] fence) throws StoreException {
        link.send(redis -> List.of(
                scripted
                        ? redis.dispatch(CommandType.EVALSHA, new StatusOutput<>(CODEC), scriptArguments(batch, fence))
                        : redis.dispatch(
                                NodeCommand.STEP.keyword(),
                                new StatusOutput<>(CODEC),
                                new CommandArgs<>(CODEC)
                                        .add(fence)
                                        .add(batch.labels())
                                        .add(batch.deletes())
                                        .add(batch.objects()))));
    }

    private CommandArgs<byte[], byte[]> scriptArguments(Batch batch, byte[] fence) {
        CommandArgs<byte[], byte[]> arguments = new CommandArgs<>(CODEC)
                .add(scriptDigest)
                .add(1 + 2L * batch.writeCount())
                .add(link.fenceKey());
        for (byte[] labels : List.of(batch.labels(), SteppingStore.resultLabels(batch.labels()))) {
            for (int i = 0; i < batch.writeCount(); i++) {
                arguments.add(link.key(Batch.label(labels, i)));
            }
        }
        return arguments
                .add(seenFence)
                .add(fence)
                .add(need.objectBytes())
                .add(SteppingStore.sources(batch))
                .add(batch.objects());
    }

    @Override
    public boolean scripted() {
        return scripted;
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
        read(new byte[0]);
        if (scripted) {
            link.erase();
            return;
        }
        link.read(
                0,
                redis -> redis.dispatch(
                        NodeCommand.ERASE.keyword(), new ValueListOutput<>(CODEC), new CommandArgs<>(CODEC)));
    }
}
