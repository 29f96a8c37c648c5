package org.oblivium.round;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.ObjectId;
import org.oblivium.store.PipelinedStore;

/**
 * The channel to stores of sealed objects, on one server or several. A round's writes are journaled with its commit and
 * sent after it, as one batch for each server.
 *
 * <p>Under load, one round's batch is sent in the middle of the next round's read. First go the labels that the batch
 * does not write; the batch is sealed while the store looks them up, unless it was sealed before; the store applies it
 * while the proxy works on the reply. The other labels are read after the batch, so that the store sees what it would
 * have seen anyway, but their payloads are taken from the batch and nothing waits for them. The split follows from the
 * labels alone.
 */
final class ObjectChannel implements Channel {
    /** The journal keeps this many of the last batches, so a store may lack them at start. */
    private static final int JOURNALED_BATCHES = 2;

    private final List<FencedStore> servers;
    private final Placement placement;
    private final ObjectCodec codec;
    private final Ledger ledger;
    private final int rowLength;
    private final boolean pipelined;

    /** The last committed batch, until it has been sent. */
    private @Nullable OutgoingBatch held;

    /** @param mayPipeline whether a batch may go out in the middle of a read, if the stores allow that */
    ObjectChannel(Assembly parts, Ledger ledger, boolean mayPipeline) {
        this.ledger = ledger;
        placement = new Placement(
                parts.blueprint().store().partitions(), parts.stores().size());
        codec = new ObjectCodec(parts);
        rowLength = parts.blueprint().store().rowLength();
        pipelined = mayPipeline && parts.stores().stream().allMatch(PipelinedStore.class::isInstance);
        servers = IntStream.range(0, placement.servers())
                .mapToObj(server -> new FencedStore(parts, server, ledger))
                .toList();
    }

    @Override
    public void inspect() {
        servers.forEach(server -> server.inspect(ledger.lastBatch() - JOURNALED_BATCHES, false));
    }

    @Override
    public void claim() {
        for (int i = 0; i < servers.size(); i++) {
            int server = i;
            servers.get(i)
                    .claim(
                            JOURNALED_BATCHES,
                            number -> ledger.outbox(number).batch().seal(codec, placement, server));
        }
    }

    @Override
    public OpenRound open(OpenRound.Start start) {
        return new ObjectRound(start, this);
    }

    @Override
    public void settle() {
        sendHeld();
        servers.forEach(FencedStore::settle);
    }

    /** Refuses an id or a payload that the scheme's blueprint rules out, before it can be committed. */
    void check(ObjectId id, byte @Nullable [] payload) {
        if (payload != null) {
            codec.checkLength(payload);
        }
        placement.check(id);
    }

    List<byte @Nullable []> read(List<ObjectId> ids) {
        Payloads payloads = new Payloads(codec, ids);
        if (!pipelined) {
            sendHeld();
        }
        OutgoingBatch batch = held;
        held = null;
        for (int server = 0; server < servers.size(); server++) {
            readFrom(server, placement.share(ids, server), batch, payloads);
        }
        return payloads;
    }

    private void readFrom(int server, Placement.Share all, @Nullable OutgoingBatch batch, Payloads payloads) {
        List<ObjectId> late = new ArrayList<>();
        Placement.Share early = batch == null ? all : takeFrom(batch.plain, all, payloads, late);
        ObjectCodec.Labels labels = codec.label(early.ids());
        FencedStore store = servers.get(server);
        List<byte @Nullable []> objects = batch == null
                ? store.read(labels.sorted())
                : store.readAround(
                        labels.sorted(),
                        batch.number,
                        () -> batch.sealedFor(server),
                        codec.label(late).sorted());
        for (int i = 0; i < objects.size(); i++) {
            payloads.putSealed(early.positions().getInt(labels.order()[i]), labels, i, objects.get(i));
        }
    }

    /** Fills in the payloads that the batch holds, adds their ids to {@code late}, and returns the rest of the share. */
    private Placement.Share takeFrom(PlainBatch batch, Placement.Share share, Payloads payloads, List<ObjectId> late) {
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

    /** Waits until the stores have every batch but the one that went out with this round's read. */
    void confirmAllButLast() {
        sendHeld();
        servers.forEach(FencedStore::confirmAllButLast);
    }

    /** Journals what a round has staged as the next batch. If it is {@code awaited}, the round's replies wait for it. */
    Delivery closeBatch(Outbox outbox, boolean awaited) {
        if (rowLength > 1) {
            outbox.checkRows(rowLength);
        }
        outbox.close();
        return new BatchDelivery(new OutgoingBatch(ledger.nextBatch(), outbox.batch(), codec, placement), awaited);
    }

    private void sendHeld() {
        OutgoingBatch batch = held;
        held = null;
        for (int i = 0; batch != null && i < servers.size(); i++) {
            servers.get(i).write(batch.number, batch.sealedFor(i));
        }
    }

    private final class BatchDelivery implements Delivery {
        private final OutgoingBatch batch;
        private final boolean awaited;

        BatchDelivery(OutgoingBatch batch, boolean awaited) {
            this.batch = batch;
            this.awaited = awaited;
        }

        @Override
        public void prepare() {
            batch.startSealing();
        }

        @Override
        public void awaitPrepared() {
            batch.awaitSealing();
        }

        @Override
        public void committed() {
            held = batch;
        }

        /** How long sealing takes depends on how many of the objects are dummies. */
        @Override
        public void seal() {
            batch.sealNow();
        }

        @Override
        public void sendIfAwaited() {
            if (awaited) {
                sendHeld();
                servers.forEach(FencedStore::confirm);
            }
        }

        @Override
        public void send(boolean readFollows) {
            if (!readFollows || !pipelined) {
                sendHeld();
            }
        }
    }
}
