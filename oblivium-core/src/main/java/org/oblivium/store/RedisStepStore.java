package org.oblivium.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.output.ValueListOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import it.unimi.dsi.fastutil.ints.IntList;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.oblivium.io.Failure;
import org.oblivium.spi.StoreNeed;
import org.oblivium.store.internal.PreparingStore;
import org.oblivium.store.internal.StepBatch;

/**
 * A store that runs steps, as {@link SteppingStore} describes, at the far end of a Redis connection. The first
 * connection finds out whether that is a storage node, or a stock Redis that needs the step's script. Both leave the
 * same keys. A write is not waited for, so a batch and the reading of its results share one round trip.
 *
 * <p>The {@link RequestLimit} applies to a stock Redis. A node takes any round whole, and has a limit of its own for its Redis.
 */
public final class RedisStepStore implements Store, PreparingStore {
    private static final ByteArrayCodec CODEC = ByteArrayCodec.INSTANCE;

    private final RedisLink link;
    private final String namespace;
    private final StoreNeed.Stepped need;
    private final Supplier<NodeCommand.KeyClaim> keyClaims;
    private byte[] seenFence = {};
    private String scriptDigest = "";
    private boolean met;
    private boolean scripted;
    private boolean prepares;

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
        if (keyClaim.wrappedKey().length > 0) {
            // OPEN tells whether a refusal matters.
            knows(connection, NodeCommand.KEY, keyClaim.wrappedKey());
        }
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
                scriptDigest = connection.sync().scriptLoad(StepScript.forOneRedis(script));
            } catch (RedisCommandExecutionException e) {
                throw isDenial(e) ? refusal("does not allow Lua scripts; use 'oblivium storage-node'", e) : e;
            }
            link.warnOfEviction(connection);
        }
        met = need.step().keyPurpose() == null || keyClaim.proof().length > 0;
        scripted = !node;
        prepares = node && knows(connection, NodeCommand.PREPARE, new byte[0]);
    }

    /** Sends a command that a plain Redis and a node of the first release do not know, and tells whether it was taken. */
    private static boolean knows(
            StatefulRedisConnection<byte[], byte[]> connection, NodeCommand command, byte[] argument) {
        try {
            greet(connection, command, new CommandArgs<>(CODEC).add(argument));
            return true;
        } catch (RedisCommandExecutionException e) {
            if (!isDenial(e) && !Failure.reason(e).startsWith(NodeCommand.REFUSED)) {
                throw e;
            }
            return false;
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
            greet(connection, NodeCommand.OPEN, hello);
            return true;
        } catch (RedisCommandExecutionException e) {
            if (isDenial(e)) {
                return false;
            }
            throw Failure.reason(e).startsWith(NodeCommand.REFUSED) ? refusal("cannot be used", e) : e;
        }
    }

    private static void greet(
            StatefulRedisConnection<byte[], byte[]> connection,
            NodeCommand command,
            CommandArgs<byte[], byte[]> arguments) {
        if (!"OK".equals(connection.sync().dispatch(command.keyword(), new StatusOutput<>(CODEC), arguments))) {
            throw new RedisException("it answered a greeting with something other than OK");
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
        if (!link.connected()) {
            // The store may have closed an idle connection, which is no fault.
            link.disconnect();
        }
        // The greeting finds out whether steps run as a script.
        link.connect();
        List<byte[]> runs =
                scripted ? link.limit().reads(SteppingStore.resultLabels(labels), need.objectBytes()) : List.of(labels);
        Reading reading = link.ask(runs, need.objectBytes(), this::query).await();
        seenFence = Objects.requireNonNullElse(reading.fence(), new byte[0]);
        if (!met) {
            // The step's key did not exist yet. The next connection names it.
            link.disconnect();
        }
        return reading;
    }

    private Future<List<byte[]>> query(RedisAsyncCommands<byte[], byte[]> redis, byte[] labels) {
        return scripted
                ? redis.dispatch(
                        CommandType.MGET,
                        new ValueListOutput<>(CODEC),
                        link.keys(labels).after(link.fenceKey()))
                : redis.dispatch(
                        NodeCommand.READ.keyword(), new ValueListOutput<>(CODEC), new CommandArgs<>(CODEC).add(labels));
    }

    @Override
    public boolean prepares() {
        return prepares;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The next read checks the reply.
    public void prepare(byte[] labels) throws StoreException {
        link.send(redis -> Replies.ok(redis.dispatch(
                NodeCommand.PREPARE.keyword(), new StatusOutput<>(CODEC), new CommandArgs<>(CODEC).add(labels))));
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The next read checks the reply.
    public void write(Batch batch, byte[] fence) throws StoreException {
        if (!scripted) {
            StepBatch steps = StepBatch.unpack(batch);
            CommandArgs<byte[], byte[]> arguments = new CommandArgs<>(CODEC)
                    .add(fence)
                    .add(steps.labels())
                    .add(steps.created())
                    .add(steps.requests());
            link.send(redis ->
                    Replies.ok(redis.dispatch(NodeCommand.STEP.keyword(), new StatusOutput<>(CODEC), arguments)));
            return;
        }
        StepScript script = new StepScript(batch, need.objectBytes(), fence);
        for (RequestLimit.Slice slice : link.limit().slices(batch.writeCount(), batch.objectBytes(), 0)) {
            boolean last = slice.endWrite() == batch.writeCount();
            IntList positions = HashTags.positions(slice.firstWrite(), slice.endWrite());
            CommandArgs<byte[], byte[]> arguments =
                    script.addTo(keys(script, positions).add(seenFence).add(last ? fence : seenFence), positions);
            Future<Boolean> ran = link.send(
                    redis -> Replies.script(redis.dispatch(CommandType.EVALSHA, new StatusOutput<>(CODEC), arguments)));
            if (!last && !link.await(ran)) {
                return;
            }
        }
    }

    /** The script's digest, and every key that it touches for these requests, the fence first. */
    private CommandArgs<byte[], byte[]> keys(StepScript script, IntList positions) {
        List<byte[]> labels = script.labelsTouched(positions);
        CommandArgs<byte[], byte[]> arguments = new CommandArgs<>(CODEC)
                .add(scriptDigest)
                .add(1L + labels.size())
                .add(link.fenceKey());
        labels.forEach(label -> arguments.add(link.key(label)));
        return arguments;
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
    public boolean awaitReplicas(Duration patience) throws StoreException {
        return !scripted || link.awaitReplicas(patience);
    }

    @Override
    public void erase() throws StoreException {
        read(new byte[0]);
        if (scripted) {
            link.erase();
            return;
        }
        link.ask(
                        List.of(new byte[0]),
                        0,
                        (redis, none) -> redis.dispatch(
                                NodeCommand.ERASE.keyword(), new ValueListOutput<>(CODEC), new CommandArgs<>(CODEC)))
                .await();
    }

    @Override
    public void checkNew() throws StoreException {
        link.connect();
        if (scripted) {
            link.checkOneSlot();
        }
    }
}
