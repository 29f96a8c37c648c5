package org.oblivium.scheme.sqoram;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.BytesTable;
import org.oblivium.spi.IntTable;
import org.oblivium.spi.LongTable;
import org.oblivium.spi.ObjectId;
import org.oblivium.spi.Round;
import org.oblivium.spi.Tables;

/**
 * The write queue and the levels below it: SqORAM's de-amortized construction (section 6.1), over addresses.
 *
 * <p>A flush writes one bucket to each level: the sorted queue to the first, and to each other the next part of the
 * merge of the level above. Which slots it writes follows from the count of flushes alone. The same count, with a
 * block's access time, gives the one run that a read has to look in.
 */
final class Levels {
    private final Layout layout;
    private final Volume volume;
    private final BufferMaps maps;
    private final LongTable flushes;
    private final IntTable cursors;
    private final @Nullable Merge[] merges;

    /** The write queue's entries, in order of arrival. */
    private final BytesTable queue;

    /** For each queued address, its key in {@link #queue}. */
    private final NavigableMap<Integer, Integer> queued = new TreeMap<>();

    Levels(Layout layout, Tables tables) {
        this.layout = layout;
        volume = new Volume(layout.payloadBytes);
        maps = new BufferMaps(layout, volume, tables);
        flushes = tables.longs("flushes");
        cursors = tables.ints("merge-cursors");
        merges = new Merge[layout.lastLevel + 1];
        queue = tables.bytes("write-queue");
        for (int key = 0; key < queue.size(); key++) {
            queued.put(queuedEntry(key).address(), key);
        }
    }

    /** The paper's global access counter. */
    long flushes() {
        return flushes.get(0);
    }

    /** Queues a block and returns its access time. The caller flushes before the queue outgrows a bucket. */
    long write(int address, byte[] contents) {
        long time = flushes() + 1;
        queued.putIfAbsent(address, queued.size());
        queue.put(
                requireNonNull(queued.get(address)),
                Entry.of(address, time, contents).payload());
        return time;
    }

    /** Each block's contents, or null for one that is lost. A time of 0 means never written, and below 0 lost. */
    List<byte @Nullable []> read(Round round, int[] addresses, long[] times) {
        List<byte @Nullable []> contents = new ArrayList<>(Collections.nCopies(addresses.length, null));
        List<ObjectId> ids = new ArrayList<>(addresses.length);
        int[] askers = new int[addresses.length];
        for (int i = 0; i < addresses.length; i++) {
            if (times[i] == 0) {
                contents.set(i, new byte[layout.blockSize]);
            } else if (times[i] > flushes()) {
                contents.set(
                        i, queuedEntry(requireNonNull(queued.get(addresses[i]))).contents());
            } else if (times[i] > 0) {
                ObjectId id = locate(round, addresses[i], times[i]);
                if (id != null) {
                    askers[ids.size()] = i;
                    ids.add(id);
                }
            }
        }
        List<byte @Nullable []> payloads = volume.read(round, ids);
        for (int i = 0; i < ids.size(); i++) {
            byte[] payload = payloads.get(i);
            Entry entry = payload == null ? null : new Entry(payload);
            if (entry != null && entry.address() == addresses[askers[i]] && entry.time() == times[askers[i]]) {
                contents.set(askers[i], entry.contents());
            }
        }
        return contents;
    }

    private @Nullable ObjectId locate(Round round, int address, long time) {
        Run run = Run.holding(time - 1, flushes(), layout.lastLevel);
        if (run.level() == layout.lastLevel) {
            return layout.entry(layout.lastPass(address, flushes()), address);
        }
        int position = maps.find(round, run, address);
        return position == BufferMaps.ABSENT ? null : layout.entry(run, position);
    }

    void flush(Round round) {
        long flush = flushes();
        writeBucket(
                new Run(0, flush),
                0,
                queued.values().stream().map(this::queuedEntry).toList());
        queue.clear();
        queued.clear();
        for (int level = 1; level <= layout.lastLevel; level++) {
            Run run = Run.writtenAt(level, flush);
            if (run == null) {
                break;
            }
            int bucket = run.bucketAt(flush);
            Merge merge = merges[level];
            if (merge == null || !merge.target.equals(run)) {
                merge = new Merge(run, bucket == 0, layout, volume, cursors);
                merges[level] = merge;
            }
            if (level < layout.lastLevel) {
                writeBucket(run, bucket, take(round, merge, Entry.FAKE));
            } else {
                rewriteLastLevel(round, merge, bucket);
            }
            merge.saveCursors();
        }
        flushes.set(0, flush + 1);
    }

    /** Hands the round what its flushes wrote. */
    void finish(Round round) {
        volume.finish(round);
    }

    private List<Entry> take(Round round, Merge merge, int addressLimit) {
        List<Entry> entries = new ArrayList<>();
        while (entries.size() < layout.bucketBlocks) {
            Entry entry = merge.next(round, addressLimit);
            if (entry == null) {
                break;
            }
            entries.add(entry);
        }
        return entries;
    }

    private void writeBucket(Run run, int bucket, List<Entry> entries) {
        if (entries.size() > layout.bucketBlocks) {
            throw new IllegalStateException("the write queue has outgrown a bucket");
        }
        for (int i = 0; i < layout.bucketBlocks; i++) {
            volume.write(
                    layout.entry(run, bucket * layout.bucketBlocks + i),
                    i < entries.size() ? entries.get(i).payload() : null);
        }
        maps.addBucket(run, bucket, entries);
    }

    /** Seals the next slots afresh, each with the merge's entry for its address if there is one. */
    private void rewriteLastLevel(Round round, Merge merge, int bucket) {
        Run pass = merge.target;
        int from = Math.min(layout.addresses, bucket * layout.stride);
        int to = Math.min(layout.addresses, from + layout.stride);
        Run before = new Run(pass.level(), pass.number() - 1);
        List<byte @Nullable []> payloads = new ArrayList<>(
                pass.number() == 0
                        ? Collections.nCopies(to - from, null)
                        : volume.read(
                                round,
                                IntStream.range(from, to)
                                        .mapToObj(at -> layout.entry(before, at))
                                        .toList()));
        for (Entry entry : take(round, merge, to)) {
            payloads.set(entry.address() - from, entry.payload());
        }
        for (int address = from; address < to; address++) {
            volume.write(layout.entry(pass, address), payloads.get(address - from));
        }
    }

    private Entry queuedEntry(int key) {
        return new Entry(requireNonNull(queue.get(key)));
    }
}
