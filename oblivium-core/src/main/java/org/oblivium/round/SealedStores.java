package org.oblivium.round;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.Authenticator;
import org.oblivium.spi.ObjectId;
import org.oblivium.spi.StepRequest;
import org.oblivium.spi.StoreNeed;
import org.oblivium.store.BackShard;
import org.oblivium.store.Batch;
import org.oblivium.store.PipelinedStore;
import org.oblivium.store.Store;

/**
 * All of a scheme's servers, addressed by object id and in plaintext.
 *
 * <p>Under load, one round's batch is sent in the middle of the next round's read. First go the labels that the batch
 * does not write; the batch is sealed while the store looks them up, unless it was large enough to be sealed during its commit; the store applies it while the proxy works on the
 * reply. The other labels are read after the batch, so that the store sees what it would have seen anyway, but their
 * payloads are taken from the batch and nothing waits for them. The split follows from the labels alone.
 */
final class SealedStores {
    /** A smaller batch is sealed sooner than another thread could be woken. */
    private static final int SEAL_AHEAD_BYTES = 128 << 10;

    final int rowLength;
    private final List<FencedStore> servers = new ArrayList<>();
    private final Placement placement;
    private final ObjectCodec codec;
    private final Store first;
    private final Ledger ledger;
    private final boolean pipelined;
    private final BackShards backShards;
    private @Nullable Unsent held;
    private long heldNumber;

    /** The last batch for each server, if it was sealed during its commit. */
    private @Nullable List<Batch> sealed;

    SealedStores(Assembly parts, Ledger ledger, RoundMeters meters) {
        placement = new Placement(
                parts.blueprint().store().partitions(), parts.stores().size());
        codec = new ObjectCodec(parts);
        rowLength = parts.blueprint().store().rowLength();
        this.ledger = ledger;
        first = parts.stores().get(0);
        pipelined = parts.blueprint().store() instanceof StoreNeed.Labelled
                && parts.stores().stream().allMatch(PipelinedStore.class::isInstance);
        boolean front = parts.blueprint().store() instanceof StoreNeed.Shards;
        backShards = new BackShards(
                front ? parts.stores().stream().map(BackShard.class::cast).toList() : List.of(), parts.watch(), meters);
        for (Store store : front ? List.<Store>of() : parts.stores()) {
            Authenticator fences = Ownership.authenticator(parts.key(), servers.size());
            servers.add(new FencedStore(store, fences, ledger, parts, meters));
        }
    }

    /** Refuses an id or a payload that the scheme's blueprint rules out, before it can be committed. */
    ObjectId check(ObjectId id, byte @Nullable [] payload) {
        if (payload != null && payload.length != codec.payloadBytes()) {
            throw new IllegalArgumentException("every payload must have " + codec.payloadBytes() + " bytes");
        }
        return placement.check(id);
    }

    void inspect(boolean acceptGap) {
        servers.forEach(server -> server.inspect(acceptGap));
    }

    void claim() {
        if (!backShards.shards().isEmpty()) {
            backShards.greet();
        }
        for (int i = 0; i < servers.size(); i++) {
            int server = i;
            servers.get(i).claim(number -> ledger.outbox(number).batch().seal(codec, placement, server));
        }
    }

    List<byte @Nullable []> read(List<ObjectId> ids) {
        Payloads payloads = new Payloads(codec, ids);
        if (!pipelined) {
            sendHeld();
        }
        Unsent batch = held;
        held = null;
        for (int server = 0; server < servers.size(); server++) {
            Placement.Share share = placement.share(ids, server);
            List<ObjectId> late = new ArrayList<>();
            if (batch != null) {
                share = takeFrom(batch, share, payloads, late);
            }
            ObjectCodec.Labels labels = codec.label(share.ids());
            int index = server;
            List<byte @Nullable []> objects = batch == null
                    ? servers.get(server).read(labels.sorted())
                    : servers.get(server)
                            .readAround(
                                    labels.sorted(),
                                    heldNumber,
                                    () -> seal(batch, index),
                                    codec.label(late).sorted());
            for (int i = 0; i < objects.size(); i++) {
                payloads.putSealed(share.positions().getInt(labels.order()[i]), labels, i, objects.get(i));
            }
        }
        return payloads;
    }

    /** Fills in the payloads that the batch holds, adds their ids to {@code late}, and returns the rest of the share. */
    private Placement.Share takeFrom(Unsent batch, Placement.Share share, Payloads payloads, List<ObjectId> late) {
        Placement.Share rest = new Placement.Share(new ArrayList<>(), new IntArrayList());
        int[] places = batch.find(share.ids());
        for (int i = 0; i < places.length; i++) {
            ObjectId id = share.ids().get(i);
            if (places[i] < 0) {
                rest.ids().add(id);
                rest.positions().add(share.positions().getInt(i));
                continue;
            }
            late.add(id);
            if (batch.writes().get(places[i]).equals(id) && !batch.dummies().get(places[i])) {
                payloads.putOpen(
                        share.positions().getInt(i),
                        Objects.requireNonNullElse(batch.payloads().get(places[i]), codec.zeros()));
            }
        }
        return rest;
    }

    /** Sends the requests as batch {@code number}, and reads their results in the same round trip. */
    List<byte @Nullable []> step(long number, List<StepRequest> requests) {
        ObjectCodec.Labels labels = codec.label(objects(requests.stream()));
        ByteBuffer bytes = ByteBuffer.allocate(Math.multiplyExact(requests.size(), codec.payloadBytes()));
        for (int position : labels.order()) {
            StepRequest request = requests.get(position);
            check(ObjectId.fixed(request.name(), 0), request.bytes());
            bytes.put(request.bytes());
        }
        byte[] created = codec.label(objects(requests.stream().filter(StepRequest::creates)))
                .sorted();
        servers.get(0).write(number, new Batch(labels.sorted(), bytes.array(), created));
        List<byte @Nullable []> sorted = servers.get(0).read(labels.sorted());
        List<byte @Nullable []> results = new ArrayList<>(sorted);
        for (int i = 0; i < sorted.size(); i++) {
            results.set(labels.order()[i], sorted.get(i));
        }
        return results;
    }

    private static List<ObjectId> objects(Stream<StepRequest> requests) {
        return requests.map(request -> ObjectId.fixed(request.name(), 0)).toList();
    }

    List<byte[]> exchange(long round, List<byte[]> requests) {
        return backShards.exchange(round, requests);
    }

    boolean scripted() {
        return first.scripted();
    }

    /** Waits until the stores have every batch, and have seen every read. */
    void confirm() {
        sendHeld();
        servers.forEach(FencedStore::confirm);
    }

    /** As {@link #confirm}, for when no round follows. */
    void settle() {
        sendHeld();
        servers.forEach(FencedStore::settle);
    }

    void confirmAllButLast() {
        sendHeld();
        servers.forEach(FencedStore::confirmAllButLast);
    }

    /** Runs the commit of the last batch, and keeps the batch back until the stores are next used. */
    void holdAfter(Runnable commit) {
        Unsent batch = ledger.outbox(ledger.lastBatch()).batch();
        ForkJoinTask<List<Batch>> sealing = (long) batch.writes().size() * codec.objectBytes() < SEAL_AHEAD_BYTES
                ? null
                : ForkJoinPool.commonPool().submit(() -> sealAll(batch));
        try {
            commit.run();
        } finally {
            sealed = sealing == null ? null : sealing.join();
        }
        heldNumber = ledger.lastBatch();
        held = batch;
    }

    /** Seals the held batch now, if its commit did not. How long that takes depends on how many of its objects are dummies. */
    void sealHeld() {
        if (held != null && sealed == null) {
            sealed = sealAll(held);
        }
    }

    private List<Batch> sealAll(Unsent batch) {
        return IntStream.range(0, servers.size())
                .mapToObj(server -> batch.seal(codec, placement, server))
                .toList();
    }

    private Batch seal(Unsent batch, int server) {
        return sealed == null ? batch.seal(codec, placement, server) : sealed.get(server);
    }

    /** Sends the held batch. If {@code readFollows} and the stores allow it, it goes out in the middle of the next read. */
    void write(boolean readFollows) {
        if (!readFollows || !pipelined) {
            sendHeld();
        }
    }

    private void sendHeld() {
        Unsent batch = held;
        held = null;
        for (int i = 0; batch != null && i < servers.size(); i++) {
            servers.get(i).write(heldNumber, seal(batch, i));
        }
    }
}
