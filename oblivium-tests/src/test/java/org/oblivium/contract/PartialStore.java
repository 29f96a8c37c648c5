package org.oblivium.contract;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntPredicate;
import org.oblivium.store.Batch;
import org.oblivium.store.PipelinedStore;
import org.oblivium.store.Reading;
import org.oblivium.store.SteppingStore;
import org.oblivium.store.Store;
import org.oblivium.store.StoreException;
import org.oblivium.store.internal.ResultStore;

/** Makes any store apply a random part of a write. Like Redis, it tells of the error only with the next guarding read. */
public final class PartialStore implements PipelinedStore, ResultStore {
    private static final byte[] NONE = {};

    private final Store store;
    private final WriteFaults faults;
    private final SplittableRandom random = new SplittableRandom(1);
    private List<byte[]> notes = List.of();
    private byte[] seenFence;
    private boolean failed;

    public PartialStore(Store store, WriteFaults faults) {
        this.store = store;
        this.faults = faults;
    }

    @Override
    public Reading read(byte[] labels) throws StoreException {
        return ask(labels).await();
    }

    @Override
    public Pending ask(byte[] labels) throws StoreException {
        Reading reading = store.read(labels);
        seenFence = reading.fence();
        boolean error = failed;
        failed = false;
        return () -> {
            if (error) {
                throw new StoreException(this, "ran out of memory");
            }
            return reading;
        };
    }

    @Override
    public Pending peek(byte[] labels) throws StoreException {
        Reading reading = store.read(labels);
        return () -> reading;
    }

    @Override
    public void write(Batch batch, byte[] fence) throws StoreException {
        if (faults.strikes()) {
            failed = true;
            apply(part(batch, i -> random.nextBoolean()));
        } else {
            store.write(batch, fence);
        }
    }

    @Override
    public List<byte[]> notes() {
        return notes;
    }

    @Override
    public void writeResults(Batch results, byte[] note, byte[] fence) throws StoreException {
        if (results.writeCount() == 0) {
            write(results, fence);
            return;
        }
        IntPredicate receipt = i -> SteppingStore.isReceipt(Batch.label(results.labels(), i));
        write(part(results, receipt), seenFence);
        store.read(NONE);
        if (!failed) {
            notes = List.of(note);
        }
        for (Batch stage : List.of(part(results, receipt.negate()), Batch.EMPTY)) {
            if (!failed) {
                write(stage, stage == Batch.EMPTY ? fence : seenFence);
                store.read(NONE);
            }
        }
    }

    private void apply(Batch batch) throws StoreException {
        store.write(batch, seenFence);
    }

    private static Batch part(Batch batch, IntPredicate chosen) {
        List<ByteArrayOutputStream> arrays = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            arrays.add(new ByteArrayOutputStream());
        }
        for (int i = 0; i < batch.writeCount(); i++) {
            if (chosen.test(i)) {
                arrays.get(0).writeBytes(Batch.label(batch.labels(), i));
                arrays.get(1).writeBytes(batch.object(i));
            }
        }
        for (int i = 0; i < batch.deleteCount(); i++) {
            if (chosen.test(i)) {
                arrays.get(2).writeBytes(Batch.label(batch.deletes(), i));
            }
        }
        return new Batch(
                arrays.get(0).toByteArray(),
                arrays.get(1).toByteArray(),
                arrays.get(2).toByteArray());
    }

    @Override
    public boolean positional() {
        return store.positional();
    }

    @Override
    public String describe() {
        return store.describe();
    }

    @Override
    public void close() {
        store.close();
    }
}
