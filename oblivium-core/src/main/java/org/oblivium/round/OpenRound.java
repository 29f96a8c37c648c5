package org.oblivium.round;

import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.Keystream;
import org.oblivium.spi.BytesTable;
import org.oblivium.spi.ObjectId;
import org.oblivium.spi.Randomness;
import org.oblivium.spi.Round;
import org.oblivium.spi.StepRequest;

/** One round as its scheme sees it. */
final class OpenRound implements Round {
    private final long number;
    private final Randomness random;
    private final SealedStores stores;
    private final Outbox outbox;
    private final Ledger ledger;
    private boolean staging;
    private boolean stepped;
    private boolean awaited;
    private int writeCount;
    private final Padding padding;
    private int reads;

    /** The accesses, and the objects read and written so far. The store knows this sum. */
    private int size;

    OpenRound(byte[] seed, int accesses, SealedStores stores, Ledger ledger, Padding padding) {
        size = accesses;
        this.padding = padding;
        padding.begin();
        this.stores = stores;
        outbox = ledger.outbox(ledger.lastBatch() + 1);
        this.ledger = ledger;
        number = ledger.nextRound();
        random = new Keystream(seed);
    }

    @Override
    public long number() {
        return number;
    }

    @Override
    public Randomness random() {
        return random;
    }

    @Override
    public List<byte @Nullable []> read(List<ObjectId> ids) {
        return onTime(ids.size(), () -> stores.read(ids));
    }

    private <T> T onTime(int objects, Supplier<T> exchange) {
        size += objects;
        padding.hold(++reads, size);
        T reply = exchange.get();
        padding.begin();
        return reply;
    }

    /** Waits until the replies and the batch of this round, which is committed, are due to leave. */
    void holdCommit(int nextAccesses) {
        padding.hold(Padding.COMMIT, size + nextAccesses);
    }

    @Override
    public void write(ObjectId id, byte[] payload) {
        staging().write(stores.check(id, payload), payload);
    }

    @Override
    public void writeZeros(ObjectId id) {
        staging().writeZeros(stores.check(id, null));
    }

    @Override
    public void writeDummy(ObjectId id) {
        staging().writeDummy(stores.check(id, null));
    }

    @Override
    public void writeFrom(ObjectId id, BytesTable table, int key) {
        staging().writeFrom(stores.check(id, table.get(key)), table, key);
    }

    @Override
    public void delete(ObjectId id) {
        staging().delete(stores.check(id, null));
    }

    @Override
    public void lose(int block) {
        ledger.markLost(block);
    }

    @Override
    public List<byte @Nullable []> step(List<StepRequest> requests) {
        if (stepped) {
            throw new IllegalStateException("a round has one step");
        }
        stepped = true;
        return onTime(requests.size(), () -> stores.step(ledger.nextBatch(), requests));
    }

    @Override
    public List<byte[]> exchange(List<byte[]> requests) {
        return onTime(0, () -> stores.exchange(number, requests));
    }

    @Override
    public boolean scripted() {
        return stores.scripted();
    }

    @Override
    public int writeCount() {
        return writeCount;
    }

    void countWrites(int count) {
        writeCount = count;
    }

    @Override
    public void awaitWrites() {
        awaited = true;
    }

    boolean awaited() {
        return awaited;
    }

    /** Journals the round's batch, and returns whether it has one. If not, the outbox keeps the last. */
    boolean close() {
        if (staging && stores.rowLength > 1) {
            outbox.checkRows(stores.rowLength);
        }
        return staging && outbox.close();
    }

    private Outbox staging() {
        size++;
        if (!staging) {
            staging = true;
            outbox.clear();
        }
        return outbox;
    }
}
