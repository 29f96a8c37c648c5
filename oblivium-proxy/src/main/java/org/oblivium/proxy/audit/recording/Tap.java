package org.oblivium.proxy.audit.recording;

import static java.util.Objects.requireNonNull;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.longs.Long2IntMap;
import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.StoreNeed;
import org.oblivium.store.Batch;
import org.oblivium.store.Reading;
import org.oblivium.store.Store;
import org.oblivium.store.StoreException;

/**
 * Stands where the store's operator does, and notes what passes. For a scheme that only claims to resist snapshots of a
 * volume it leaves the reads out, since no snapshot shows them.
 */
final class Tap implements Store {
    private static final int NONE = -1;

    private final boolean volume;
    private final boolean seesReads;
    private final boolean stepped;
    private final Long2IntMap numbers = new Long2IntOpenHashMap();
    private final IntList lastWrite = new IntArrayList();
    private final List<Observation> rounds = new ArrayList<>();
    private final IntList read = new IntArrayList();
    private final IntList writtenIn = new IntArrayList();
    private final IntList written = new IntArrayList();
    private @Nullable Store store;
    private boolean started;
    private int deleted;
    private long bitBias;

    Tap(StoreNeed need) {
        volume = need.positional();
        seesReads = !need.volumeOnly();
        stepped = need.serverStep().isPresent();
        numbers.defaultReturnValue(NONE);
    }

    Store before(Store behind) {
        store = behind;
        return this;
    }

    /** Starts recording. It is called once the store has been formatted. */
    void start() {
        started = true;
    }

    void endRound() {
        written.intStream().forEach(label -> lastWrite.set(label, rounds.size()));
        rounds.add(new Observation(read.toIntArray(), writtenIn.toIntArray(), written.toIntArray(), deleted, bitBias));
        read.clear();
        writtenIn.clear();
        written.clear();
        deleted = 0;
        bitBias = 0;
    }

    View view() {
        return new View(List.copyOf(rounds), lastWrite.size(), volume, seesReads);
    }

    @Override
    public Reading read(byte[] labels) throws StoreException {
        for (ByteBuffer in = ByteBuffer.wrap(labels); started && seesReads && in.hasRemaining(); ) {
            int label = number(fold(in));
            read.add(label);
            writtenIn.add(lastWrite.getInt(label));
        }
        return requireNonNull(store).read(labels);
    }

    @Override
    public void write(Batch batch, byte[] fence) throws StoreException {
        if (started) {
            note(batch);
        }
        requireNonNull(store).write(batch, fence);
    }

    private void note(Batch batch) {
        for (ByteBuffer in = ByteBuffer.wrap(batch.labels()); in.hasRemaining(); ) {
            written.add(number(fold(in)));
        }
        // A step deletes nothing: see StepBatch.
        for (ByteBuffer in = ByteBuffer.wrap(batch.deletes()); !stepped && in.hasRemaining(); ) {
            numbers.remove(fold(in));
        }
        deleted += batch.deleteCount();
        for (ByteBuffer in = ByteBuffer.wrap(batch.objects()); in.remaining() >= Long.BYTES; ) {
            bitBias += 2L * Long.bitCount(in.getLong()) - Long.SIZE;
        }
    }

    /** A label is pseudorandom or a position, so its halves together name it. */
    private static long fold(ByteBuffer labels) {
        long high = labels.getLong();
        return high ^ labels.getLong();
    }

    private int number(long label) {
        int number = volume ? Math.toIntExact(label) : numbers.get(label);
        if (number == NONE) {
            number = lastWrite.size();
            numbers.put(label, number);
        }
        while (lastWrite.size() <= number) {
            lastWrite.add(NONE);
        }
        return number;
    }

    @Override
    public boolean positional() {
        return volume;
    }

    @Override
    public String describe() {
        return "the audit's store";
    }

    @Override
    public void close() {}
}
