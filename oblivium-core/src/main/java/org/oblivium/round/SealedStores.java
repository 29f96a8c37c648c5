package org.oblivium.round;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.Authenticator;
import org.oblivium.spi.ObjectId;
import org.oblivium.spi.StepRequest;
import org.oblivium.store.Batch;
import org.oblivium.store.Store;

/** All of a scheme's servers, addressed by object id and in plaintext. */
final class SealedStores {
    private final List<FencedStore> servers = new ArrayList<>();
    private final Placement placement;
    private final ObjectCodec codec;
    private final Store first;

    SealedStores(Assembly parts, Ledger ledger, RoundMeters meters) {
        placement = new Placement(
                parts.blueprint().store().partitions(), parts.stores().size());
        codec = new ObjectCodec(parts);
        first = parts.stores().get(0);
        for (Store store : parts.stores()) {
            Authenticator fences = parts.key().authenticator("fence/" + servers.size());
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

    void claim(Outbox outbox) {
        for (int i = 0; i < servers.size(); i++) {
            servers.get(i).claim(outbox.seal(codec, placement, i));
        }
    }

    List<byte @Nullable []> read(List<ObjectId> ids) {
        List<byte @Nullable []> payloads = new ArrayList<>(Collections.nCopies(ids.size(), null));
        for (int server = 0; server < servers.size(); server++) {
            Placement.Share share = placement.share(ids, server);
            ObjectCodec.Labels labels = codec.label(share.ids());
            List<byte @Nullable []> objects = servers.get(server).read(labels.sorted());
            for (int i = 0; i < objects.size(); i++) {
                int position = share.positions().getInt(labels.order()[i]);
                payloads.set(position, codec.open(labels, i, ids.get(position), objects.get(i)));
            }
        }
        return payloads;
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

    boolean scripted() {
        return first.scripted();
    }

    void confirm() {
        servers.forEach(FencedStore::confirm);
    }

    void write(long number, Outbox outbox) {
        for (int i = 0; i < servers.size(); i++) {
            servers.get(i).write(number, outbox.seal(codec, placement, i));
        }
    }
}
