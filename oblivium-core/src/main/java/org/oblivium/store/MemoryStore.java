package org.oblivium.store;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A store in memory, for simulations. */
public final class MemoryStore implements PipelinedStore {
    private final Map<ByteBuffer, byte[]> objects = new HashMap<>();
    private byte @Nullable [] fence;
    private byte @Nullable [] seenFence;
    private boolean watching;

    @Override
    public Reading read(byte[] labels) {
        seenFence = fence;
        watching = true;
        return look(labels);
    }

    @Override
    public Pending ask(byte[] labels) {
        Reading reading = read(labels);
        return () -> reading;
    }

    @Override
    public Pending peek(byte[] labels) {
        Reading reading = look(labels);
        return () -> reading;
    }

    private Reading look(byte[] labels) {
        List<byte @Nullable []> found = new ArrayList<>();
        for (int i = 0; i < labels.length / LABEL_BYTES; i++) {
            found.add(objects.get(ByteBuffer.wrap(Batch.label(labels, i))));
        }
        return new Reading(fence, found);
    }

    @Override
    public void write(Batch batch, byte[] newFence) {
        if (!watching) {
            throw new IllegalStateException("a write needs a read before it");
        }
        watching = false;
        if (!Arrays.equals(fence, seenFence)) {
            return;
        }
        for (int i = 0; i < batch.writeCount(); i++) {
            objects.put(ByteBuffer.wrap(Batch.label(batch.labels(), i)), batch.object(i));
        }
        for (int i = 0; i < batch.deleteCount(); i++) {
            objects.remove(ByteBuffer.wrap(Batch.label(batch.deletes(), i)));
        }
        fence = newFence;
    }

    /** The live objects by label, which a simulation may inspect or tamper with. */
    public Map<ByteBuffer, byte[]> objects() {
        return objects;
    }

    /** Remembers the present contents. Running the result takes the store back to them. */
    public Runnable checkpoint() {
        Map<ByteBuffer, byte[]> savedObjects = Map.copyOf(objects);
        byte[] savedFence = fence;
        return () -> {
            objects.clear();
            objects.putAll(savedObjects);
            fence = savedFence;
        };
    }

    @Override
    public String describe() {
        return "the store in memory";
    }

    @Override
    public void close() {}
}
