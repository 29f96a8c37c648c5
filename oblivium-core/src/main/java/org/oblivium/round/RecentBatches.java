package org.oblivium.round;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.oblivium.store.Batch;

/**
 * The last batches, as they were sent, up to a number of bytes. The newest two are always kept, as the journal keeps them.
 *
 * <p>The others are copied into a ring of pages that are used again and again. Kept as they are, they would
 * all live just long enough to be promoted, and the collector would cost more than the sealing.
 */
final class RecentBatches {
    private static final int PAGE_BYTES = 64 << 10;

    /** What a kept batch costs besides its arrays. */
    private static final int BATCH_OVERHEAD_BYTES = 128;

    /** {@code start} counts all bytes that were ever put in the ring. */
    private record Kept(long start, int labelBytes, int objectBytes, int deleteBytes) {}

    private final long capacity;
    private final List<byte[]> pages = new ArrayList<>();
    private final NavigableMap<Long, Kept> older = new TreeMap<>();
    private final NavigableMap<Long, Batch> newest = new TreeMap<>();
    private long end;

    RecentBatches(long capacity) {
        this.capacity = capacity;
    }

    void add(long number, Batch batch) {
        newest.put(number, batch);
        if (newest.size() > 2) {
            Map.Entry<Long, Batch> oldest = newest.pollFirstEntry();
            keep(oldest.getKey(), oldest.getValue());
        }
    }

    /** The numbers of the kept batches after this one, in order. */
    List<Long> after(long number) {
        List<Long> numbers = new ArrayList<>(older.tailMap(number, false).keySet());
        numbers.addAll(newest.tailMap(number, false).keySet());
        return numbers;
    }

    Batch get(long number) {
        Kept kept = older.get(number);
        if (kept == null) {
            return requireNonNull(newest.get(number));
        }
        Batch batch = new Batch(new byte[kept.labelBytes], new byte[kept.objectBytes], new byte[kept.deleteBytes]);
        copy(batch, kept.start, false);
        return batch;
    }

    private void keep(long number, Batch batch) {
        long bytes = batch.bytes() + BATCH_OVERHEAD_BYTES;
        if (bytes <= capacity) {
            older.put(number, new Kept(end, batch.labels().length, batch.objects().length, batch.deletes().length));
            copy(batch, end, true);
        }
        end += bytes;
        while (!older.isEmpty() && older.firstEntry().getValue().start < end - capacity) {
            older.pollFirstEntry();
        }
    }

    private void copy(Batch batch, long start, boolean intoRing) {
        long position = start;
        for (byte[] array : List.of(batch.labels(), batch.objects(), batch.deletes())) {
            for (int done = 0; done < array.length; ) {
                long place = position % capacity;
                while (pages.size() <= place / PAGE_BYTES) {
                    pages.add(new byte[PAGE_BYTES]);
                }
                byte[] page = pages.get((int) (place / PAGE_BYTES));
                int offset = (int) (place % PAGE_BYTES);
                int count = (int) Math.min(Math.min(array.length - done, PAGE_BYTES - offset), capacity - place);
                if (intoRing) {
                    System.arraycopy(array, done, page, offset, count);
                } else {
                    System.arraycopy(page, offset, array, done, count);
                }
                done += count;
                position += count;
            }
        }
    }
}
