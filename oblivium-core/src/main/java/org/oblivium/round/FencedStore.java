package org.oblivium.round;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.Timer;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.Authenticator;
import org.oblivium.io.Failure;
import org.oblivium.spi.StoreNeed;
import org.oblivium.store.Batch;
import org.oblivium.store.Fences;
import org.oblivium.store.PipelinedStore;
import org.oblivium.store.Reading;
import org.oblivium.store.Store;
import org.oblivium.store.StoreException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes an unreliable store look reliable: a read returns only from a store that holds every batch sent so far.
 *
 * <p>Each read brings the fence back with the objects. A fence that is behind means that batches were lost, whether
 * on the way, or by a store that crashed and stepped back. Recent batches are kept as they were sent, and are sent
 * again, one by one and each guarded by the fence. A batch that was applied in part has not moved the fence, so it is
 * sent again in the same way, and whatever was read from the half-written store is thrown away and read again. A fence
 * that this journal did not write means another writer, and nothing is sent.
 *
 * <p>A batch of steps differs in one way: it is sent before its round's commit, and not kept in the journal. So at
 * start the store may not lack it, and may be one batch ahead if that round's intent is still open.
 */
final class FencedStore {
    private static final Logger LOG = LoggerFactory.getLogger(FencedStore.class);
    private static final byte[] NO_LABELS = {};

    private final Store store;
    private final Authenticator authenticator;
    private final Ledger ledger;
    private final StoreWatch watch;
    private final RoundMeters meters;
    private final RecentBatches recent;
    private long lastBatch;
    private byte[] expectedFence = {};
    private boolean current;
    private boolean acceptingGap;

    /** The labels of a read that follows the last batch, while nothing has waited for it. */
    private byte @Nullable [] lateLabels;

    private PipelinedStore.@Nullable Pending lateRead;

    private final boolean stepped;

    /** From a start until the open round has sent its step again, which the store may already have run. */
    private boolean stepInDoubt;

    FencedStore(Store store, Authenticator authenticator, Ledger ledger, Assembly parts, RoundMeters meters) {
        this.store = store;
        this.authenticator = authenticator;
        this.ledger = ledger;
        this.meters = meters;
        watch = parts.watch();
        stepped = parts.blueprint().store() instanceof StoreNeed.Stepped;
        recent = new RecentBatches(parts.healBytes() / parts.stores().size());
    }

    /**
     * Checks at start, without writing, that the store belongs with this journal.
     *
     * @param acceptGap whether to go on with a store that has lost more than the last two batches
     */
    void inspect(boolean acceptGap) {
        stepInDoubt = stepped && ledger.intent() != null;
        long needed = ledger.lastBatch() - (stepped ? 0 : 2);
        byte[] stored = retry(() -> store.read(NO_LABELS)).fence();
        try {
            Fence fence = recognise(furthestBehind(stored));
            if (fence.batch() < needed) {
                if (!acceptGap) {
                    throw steppedBack(fence, ledger.lastBatch());
                }
                LOG.warn(
                        "{} lacks batches {} to {}; their blocks are lost",
                        store.describe(),
                        fence.batch() + 1,
                        needed);
                acceptingGap = true;
            }
        } catch (StoreException e) {
            throw new Failure(String.valueOf(e.getMessage()), e);
        }
    }

    /** Puts the new epoch on the store, with the last two committed batches if the store lacks them. */
    void claim(LongFunction<Batch> journaled) {
        if (stepped) {
            expect(ledger.lastBatch());
        } else {
            for (long number = Math.max(0, ledger.lastBatch() - 1); number <= ledger.lastBatch(); number++) {
                remember(number, journaled.apply(number));
            }
        }
        confirm();
        acceptingGap = false;
    }

    /**
     * Sends a read of labels that the batch does not touch, the batch, and a read of labels that it does. It returns the
     * first read's objects without waiting for the rest.
     */
    List<byte @Nullable []> readAround(byte[] early, long number, Supplier<Batch> batch, byte[] late) {
        PipelinedStore pipelined = (PipelinedStore) store;
        confirm();
        byte[] fenceBefore = expectedFence;
        try {
            watch.waiting();
            PipelinedStore.Pending first = pipelined.peek(early);
            remember(number, batch.get());
            store.write(recent.get(number), expectedFence);
            PipelinedStore.Pending second = pipelined.ask(late);
            Reading reading = await(first);
            if (Arrays.equals(reading.fence(), fenceBefore)) {
                lateLabels = late;
                lateRead = second;
                return reading.objects();
            }
        } catch (StoreException e) {
            noteFailure(e);
        }
        if (lastBatch != number) {
            remember(number, batch.get());
        }
        List<byte @Nullable []> objects = read(early);
        read(late);
        return objects;
    }

    private Reading await(PipelinedStore.Pending pending) throws StoreException {
        Timer.Sample sample = Timer.start();
        watch.waiting();
        Reading reading = pending.await();
        watch.answered();
        sample.stop(meters.storeWaits);
        meters.objectsRead.increment(reading.objects().size());
        return reading;
    }

    private void finishLateRead() {
        byte[] labels = lateLabels;
        if (labels == null) {
            return;
        }
        lateLabels = null;
        try {
            current = Arrays.equals(await(requireNonNull(lateRead)).fence(), expectedFence);
        } catch (StoreException e) {
            noteFailure(e);
        }
        lateRead = null;
        if (!current) {
            read(labels);
        }
    }

    List<byte @Nullable []> read(byte[] labels) {
        finishLateRead();
        Timer.Sample sample = Timer.start();
        Reading reading = retry(() -> {
            while (true) {
                Reading attempt = fetch(labels);
                if (Arrays.equals(attempt.fence(), expectedFence) || hasRunOpenStep(attempt.fence())) {
                    return attempt;
                }
                heal(attempt.fence());
            }
        });
        current = Arrays.equals(reading.fence(), expectedFence);
        sample.stop(meters.storeWaits);
        meters.objectsRead.increment(reading.objects().size());
        return reading.objects();
    }

    private boolean hasRunOpenStep(byte @Nullable [] fence) {
        return stepInDoubt
                && Arrays.equals(fence, ledger.fenceAfter(lastBatch + 1).encode(authenticator));
    }

    /** Waits until the store has acknowledged every batch. */
    void confirm() {
        finishLateRead();
        if (!current || !store.connected()) {
            read(NO_LABELS);
        }
    }

    /** Also leaves the last batch's fence in the store, so that the next start has nothing to send again. */
    void settle() {
        confirm();
        if (store.owesFence()) {
            read(NO_LABELS);
        }
    }

    /** A late read is outstanding only if the read before the last batch found the store current. */
    void confirmAllButLast() {
        if (lateLabels == null) {
            confirm();
        }
    }

    /** Sends a committed batch, without waiting for it. If it fails, the next read sends it again. */
    void write(long number, Batch batch) {
        finishLateRead();
        boolean watched = current;
        stepInDoubt = false;
        remember(number, batch);

        if (watched) {
            // A batch that takes several requests waits for the store between them.
            watch.waiting();
            try {
                store.write(batch, expectedFence);
            } catch (StoreException e) {
                noteFailure(e);
            }
            watch.answered();
        }
    }

    /** For a failure outside {@link #retry}, which the watch does not hear of since the next read may well succeed. */
    private void noteFailure(StoreException failure) {
        meters.storeFailures.increment();
        LOG.warn("{}; what it lacks will be sent again", failure.getMessage());
    }

    private void expect(long number) {
        lastBatch = number;
        expectedFence = ledger.fenceAfter(number).encode(authenticator);
        current = false;
    }

    private void remember(long number, Batch batch) {
        expect(number);
        meters.objectsWritten.increment(batch.writeCount());
        meters.objectsDeleted.increment(batch.deleteCount());
        recent.add(number, batch);
    }

    private void heal(byte @Nullable [] stored) throws StoreException {
        Fence fence = recognise(stored);
        List<Long> missing = recent.after(fence.batch());
        long oldestKept = missing.isEmpty() ? lastBatch + 1 : missing.get(0);
        if (fence.batch() + 1 < oldestKept && !acceptingGap) {
            throw steppedBack(fence, lastBatch);
        }

        if (missing.size() > 2) {
            LOG.warn("{} lost its last {} batches; sending them again", store.describe(), missing.size());
        }
        if (missing.isEmpty()) {
            resend(Math.max(lastBatch, fence.batch()), Batch.EMPTY);
        }
        for (long number : missing) {
            resend(number, recent.get(number));
            meters.batchesResent.increment();
        }
    }

    private void resend(long number, Batch batch) throws StoreException {
        byte[] fence = ledger.fenceAfter(number).encode(authenticator);
        store.write(batch, fence);
        if (!Arrays.equals(fetch(NO_LABELS).fence(), fence)) {
            throw new StoreException(store, "did not keep batch " + number);
        }
    }

    private Reading fetch(byte[] labels) throws StoreException {
        Reading reading = store.read(labels);
        return new Reading(furthestBehind(reading.fence()), reading.objects());
    }

    /** A store whose parts disagree is as far as the last of them, and each must have a fence of this journal's. */
    private byte @Nullable [] furthestBehind(byte @Nullable [] reported) throws StoreException {
        byte[] last = reported;
        Fence least = null;
        for (byte[] part : Fences.several(reported)) {
            Fence fence = recognise(part);
            if (least == null || fence.isBehind(least)) {
                least = fence;
                last = part;
            }
        }
        return last;
    }

    private Fence recognise(byte @Nullable [] stored) throws StoreException {
        Fence fence = stored == null ? Fence.NONE : Fence.decode(stored, authenticator);
        if (fence == null) {
            boolean newer = stored != null && stored.length > 0 && stored[0] > Fence.VERSION;
            throw new StoreException(
                    store,
                    newer
                            ? "has a fence in a newer format, or one that Oblivium did not write; upgrade Oblivium"
                            : "belongs to another state folder; use that folder, or another store or namespace");
        }
        if (!ledger.wrote(fence, stepInDoubt ? 1 : 0)) {
            throw new StoreException(
                    store, "is ahead of this state folder, which is a stale copy or has lost the end of its journal");
        }
        return fence;
    }

    private StoreException steppedBack(Fence fence, long expected) {
        return new StoreException(
                store,
                fence.equals(Fence.NONE)
                        ? "is empty: it was wiped, or it is not the store that this state folder was made with"
                        : "has lost batches " + (fence.batch() + 1) + " to " + expected
                                + ", more than can be sent again; restore it, or see accept-data-loss");
    }

    private interface Attempt {
        Reading make() throws StoreException;
    }

    private Reading retry(Attempt attempt) {
        watch.waiting();
        while (true) {
            try {
                Reading reading = attempt.make();
                watch.answered();
                return reading;
            } catch (StoreException e) {
                meters.storeFailures.increment();
                watch.failed(e);
            }
        }
    }
}
