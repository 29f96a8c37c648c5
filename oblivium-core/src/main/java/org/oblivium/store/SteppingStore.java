package org.oblivium.store;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.Step;

/**
 * Runs a {@link Step} in this process, over a store that only keeps objects. It is the heart of a storage node.
 *
 * <p>Every store that runs steps reads a {@link Batch} alike. Its objects are requests, applied in order. Its deletes
 * are the labels whose first request creates the object. A missing object steps to zeros. Reading the batch's labels
 * afterwards gives each request's result, as often as it is asked: where a label repeats, the results that were
 * overtaken are kept as <i>receipts</i>. So a lost reply costs nothing, and the fence keeps a batch from running twice.
 */
public final class SteppingStore implements Store {
    private static final int RECEIPT_ZEROS = LABEL_BYTES - Integer.BYTES;

    private final Store objects;
    private final Supplier<Step.Runner> opener;
    private final int objectBytes;
    private Step.@Nullable Runner runner;
    private byte @Nullable [] seenFence;

    /** The step is opened at its first use, by when its key exists. Closing this store closes {@code objects}. */
    public SteppingStore(Store objects, int objectBytes, Supplier<Step.Runner> opener) {
        this.objects = objects;
        this.objectBytes = objectBytes;
        this.opener = opener;
    }

    /** Where each request's result is kept: under its label, or under a receipt if the next label is the same. */
    static byte[] resultLabels(byte[] labels) {
        byte[] results = labels.clone();
        for (int i = 0; i + 1 < labels.length / LABEL_BYTES; i++) {
            if (repeats(labels, i + 1)) {
                ByteBuffer.wrap(results, i * LABEL_BYTES, LABEL_BYTES)
                        .put(new byte[RECEIPT_ZEROS])
                        .putInt(i);
            }
        }
        return results;
    }

    public static boolean isReceipt(byte[] label) {
        return Arrays.equals(label, 0, RECEIPT_ZEROS, new byte[RECEIPT_ZEROS], 0, RECEIPT_ZEROS);
    }

    /** For each request, whether it creates its object ('c'), steps the stored one ('s') or the last result ('r'). */
    static byte[] sources(Batch batch) {
        Set<ByteBuffer> created = new HashSet<>();
        for (int i = 0; i < batch.deleteCount(); i++) {
            created.add(ByteBuffer.wrap(Batch.label(batch.deletes(), i)));
        }
        byte[] sources = new byte[batch.writeCount()];
        for (int i = 0; i < sources.length; i++) {
            boolean creates = created.contains(ByteBuffer.wrap(Batch.label(batch.labels(), i)));
            sources[i] = (byte) (repeats(batch.labels(), i) ? 'r' : creates ? 'c' : 's');
        }
        return sources;
    }

    private static boolean repeats(byte[] labels, int index) {
        int at = index * LABEL_BYTES;
        return index > 0 && Arrays.equals(labels, at - LABEL_BYTES, at, labels, at, at + LABEL_BYTES);
    }

    @Override
    public Reading read(byte[] labels) throws StoreException {
        Reading reading = objects.read(resultLabels(labels));
        seenFence = reading.fence();
        return reading;
    }

    @Override
    public void write(Batch batch, byte[] fence) throws StoreException {
        Reading old = objects.read(batch.labels());
        if (!Arrays.equals(old.fence(), seenFence)) {
            return;
        }
        byte[] sources = sources(batch);
        ByteBuffer results = ByteBuffer.allocate(Math.multiplyExact(sources.length, objectBytes));
        byte[] result = null;
        for (int i = 0; i < sources.length; i++) {
            byte[] object = sources[i] == 'r' ? result : old.objects().get(i);
            if (sources[i] == 'c') {
                result = Arrays.copyOf(batch.object(i), objectBytes);
            } else if (object == null || object.length != objectBytes) {
                result = new byte[objectBytes];
            } else {
                runner = runner == null ? opener.get() : runner;
                result = runner.apply(object, batch.object(i));
            }
            results.put(result);
        }
        objects.write(new Batch(resultLabels(batch.labels()), results.array(), new byte[0]), fence);
    }

    @Override
    public boolean connected() {
        return objects.connected();
    }

    @Override
    public String describe() {
        return objects.describe();
    }

    @Override
    public void close() {
        objects.close();
    }

    @Override
    public void erase() throws StoreException {
        objects.erase();
    }
}
