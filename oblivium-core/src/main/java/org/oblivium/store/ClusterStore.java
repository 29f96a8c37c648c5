package org.oblivium.store;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.output.ValueListOutput;
import io.lettuce.core.protocol.CommandType;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Failure;
import org.oblivium.store.ClusterLink.Route;

/**
 * A store on a Redis Cluster. Each of the {@link HashTags} is one Redis hash, which holds its objects and a fence.
 *
 * <p>A read is one {@code HMGET} for every tag, and reports their fences as {@link Fences} describes. A write is one
 * {@link TagScript} for every tag that lacks the batch, so it is atomic for each tag and not for all. A tag that is
 * left behind, by a crash, a fail-over or a redirection, shows in the next read and is healed like a store that has
 * stepped back. Tags that have the batch are not sent it again: a step would run twice, and an old write would undo a
 * newer one.
 *
 * <p>A tag is one key, and not many keys in one slot, because Redis moves a slot key by key. With many, a tag could not
 * be used until its last key had moved, and a fail-over in the middle would leave a current fence beside missing
 * objects, which would count as lost. One key moves whole or not at all. The price is its size, which the number of
 * tags has to keep within what {@code MIGRATE} can carry.
 */
final class ClusterStore implements PipelinedStore {
    private static final ByteArrayCodec CODEC = ByteArrayCodec.INSTANCE;
    private static final byte[] NOTHING = {};
    private static final byte[] FENCE_FIELD = "fence".getBytes(US_ASCII);
    private static final byte[] ONE_KEY = {'1'};
    private static final int MOST_REDIRECTIONS = 5;

    /** A tag's share of a read, on its way. */
    private record Query(int tag, byte[] fields, Route route, Future<List<byte[]>> reply) {}

    /** A tag's fence, which is empty if it has none, and where the tag was found. */
    private record Sighting(byte[] fence, Route route) {}

    private final String description;
    private final HashTags tags;
    private final TagScript script;
    private final ClusterLink link;
    private final List<Future<?>> unanswered = new ArrayList<>();
    private final Set<Endpoint> checkedForEviction = new HashSet<>();
    private List<Sighting> seen = List.of();
    private byte[] scriptDigest = NOTHING;
    private long patienceSeconds = RedisLink.LEAST_PATIENCE_SECONDS;
    private boolean met;

    /** The connections are made at the first read. */
    ClusterStore(RedisAddress address, Fleet.Cluster cluster, String namespace, TagScript script) {
        description = "the cluster at " + cluster + " (namespace " + namespace + ")";
        tags = new HashTags(namespace, cluster.tags());
        this.script = script;
        link = new ClusterLink(address, cluster.servers(), tags, this::greet);
    }

    private void greet(Endpoint master, StatefulRedisConnection<byte[], byte[]> connection) {
        try {
            scriptDigest = connection.sync().scriptLoad(script.source()).getBytes(US_ASCII);
        } catch (RedisCommandExecutionException e) {
            if (met || !RedisStepStore.isDenial(e)) {
                throw e;
            }
            link.disconnect();
            throw Failure.of(description + " must allow Lua scripts, which guard its writes", e);
        }
        if (!met && checkedForEviction.add(master)) {
            RedisLink.warnOfEviction(connection, "the store's master at " + master);
        }
    }

    @Override
    public Reading read(byte[] labels) throws StoreException {
        return ask(labels).await();
    }

    @Override
    public Pending ask(byte[] labels) throws StoreException {
        return send(labels, true);
    }

    @Override
    public Pending peek(byte[] labels) throws StoreException {
        return send(labels, false);
    }

    private Pending send(byte[] labels, boolean guards) throws StoreException {
        connect();
        byte[] fields = script.fields(labels);
        List<IntList> shares = tags.divide(fields);
        List<Query> queries = new ArrayList<>();
        try {
            for (int tag = 0; tag < tags.count(); tag++) {
                queries.add(query(tag, HashTags.pick(fields, LABEL_BYTES, shares.get(tag)), link.home(tag)));
            }
            link.flush();
        } catch (RedisException e) {
            throw failure("failed", e);
        }
        List<Future<?>> writes = List.copyOf(unanswered);
        unanswered.clear();
        return () -> patiently(() -> {
            for (Future<?> write : writes) {
                // A write that was redirected has left its tag behind, and the fence says so.
                redirection(write);
            }
            return gather(queries, shares, fields.length / LABEL_BYTES, guards);
        });
    }

    private Query query(int tag, byte[] fields, Route route) {
        BulkArguments arguments = new BulkArguments(NOTHING, fields).after(tags.key(tag), FENCE_FIELD);
        return new Query(
                tag,
                fields,
                route,
                link.next(route).dispatch(CommandType.HMGET, new ValueListOutput<>(CODEC), arguments));
    }

    private Reading gather(List<Query> queries, List<IntList> shares, int count, boolean guards)
            throws ExecutionException, InterruptedException, TimeoutException {
        List<byte @Nullable []> objects = new ArrayList<>(Collections.nCopies(count, null));
        List<Sighting> sightings = new ArrayList<>();
        for (Query first : queries) {
            Query query = settle(first);
            List<byte[]> found = query.reply.get();
            IntList positions = shares.get(query.tag);
            if (found.size() != 1 + positions.size()) {
                throw new RedisException("a read returned " + found.size() + " values");
            }
            sightings.add(new Sighting(Objects.requireNonNullElse(found.get(0), NOTHING), query.route));
            for (int i = 0; i < positions.size(); i++) {
                objects.set(positions.getInt(i), found.get(1 + i));
            }
        }
        met = true;
        if (guards) {
            seen = sightings;
        }
        return new Reading(Fences.join(sightings.stream().map(Sighting::fence).toList()), objects);
    }

    /** Sends the same query wherever it is redirected, until it is answered. */
    private Query settle(Query first) throws ExecutionException, InterruptedException, TimeoutException {
        Query query = first;
        for (int hops = 0; hops <= MOST_REDIRECTIONS; hops++) {
            Throwable redirection = redirection(query.reply);
            if (redirection == null) {
                return query;
            }
            link.connect();
            query = query(query.tag, query.fields, link.follow(query.tag, query.route, redirection));
            link.flush();
        }
        throw new RedisException("its nodes disagree on who has slot " + tags.slot(first.tag));
    }

    /** Waits for a reply. Returns null if it is an answer, and throws any error but {@code MOVED} and {@code ASK}. */
    private @Nullable Throwable redirection(Future<?> reply)
            throws ExecutionException, InterruptedException, TimeoutException {
        try {
            reply.get(patienceSeconds, TimeUnit.SECONDS);
            return null;
        } catch (ExecutionException e) {
            if (e.getCause() != null && ClusterLink.isRedirection(e.getCause())) {
                return e.getCause();
            }
            throw e;
        }
    }

    @Override
    public void write(Batch batch, byte[] fence) throws StoreException {
        if (seen.isEmpty()) {
            throw new IllegalArgumentException("a write needs a read before it");
        }
        connect();
        TagScript.Shares whole = script.divide(batch, tags);
        TagScript.Shares fenceOnly = script.divide(Batch.EMPTY, tags);
        try {
            for (int tag = 0; tag < tags.count(); tag++) {
                Sighting last = seen.get(tag);
                int order = Long.compare(Fences.batch(last.fence), Fences.batch(fence));
                if (order > 0 || Arrays.equals(last.fence, fence)) {
                    continue;
                }
                // A tag that got this batch in an earlier epoch only changes its owner.
                TagScript.Shares shares = order < 0 ? whole : fenceOnly;
                unanswered.add(link.next(last.route)
                        .dispatch(
                                CommandType.EVALSHA,
                                new StatusOutput<>(CODEC),
                                shares.arguments(tag, scriptDigest, ONE_KEY, tags.key(tag), last.fence, fence)));
            }
            link.flush();
        } catch (RedisException e) {
            throw failure("failed", e);
        }
    }

    @Override
    public void erase() throws StoreException {
        for (int attempt = 0; read(NOTHING).fence() != null; attempt++) {
            if (attempt > MOST_REDIRECTIONS) {
                throw new StoreException(this, "did not delete its keys");
            }
            try {
                for (int tag = 0; tag < tags.count(); tag++) {
                    unanswered.add(link.next(seen.get(tag).route).unlink(tags.key(tag)));
                }
            } catch (RedisException e) {
                throw failure("failed", e);
            }
        }
    }

    private void connect() throws StoreException {
        try {
            link.connect();
        } catch (RedisException e) {
            throw failure("cannot be reached", e);
        }
    }

    private interface Wait {
        Reading finish() throws ExecutionException, InterruptedException, TimeoutException;
    }

    private Reading patiently(Wait wait) throws StoreException {
        try {
            Reading reading = wait.finish();
            patienceSeconds = RedisLink.LEAST_PATIENCE_SECONDS;
            return reading;
        } catch (TimeoutException e) {
            disconnect();
            StoreException silence =
                    new StoreException(this, "has a master that did not answer in " + patienceSeconds + " s");
            patienceSeconds = Math.min(2 * patienceSeconds, RedisLink.MOST_PATIENCE_SECONDS);
            throw silence;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw failure("failed", e);
        } catch (RedisException | ExecutionException | CancellationException e) {
            throw failure("failed", e);
        }
    }

    private StoreException failure(String problem, Exception cause) {
        disconnect();
        return new StoreException(this, problem, cause);
    }

    private void disconnect() {
        unanswered.clear();
        link.disconnect();
    }

    @Override
    public boolean scripted() {
        return script instanceof TagScript.Stepping;
    }

    @Override
    public boolean connected() {
        return link.connected();
    }

    @Override
    public String describe() {
        return description;
    }

    @Override
    public void close() {
        link.close();
    }
}
