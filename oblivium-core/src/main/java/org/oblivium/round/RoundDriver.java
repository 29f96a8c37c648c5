package org.oblivium.round;

import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.Keystream;
import org.oblivium.io.ShortWait;
import org.oblivium.journal.Image;
import org.oblivium.journal.State;
import org.oblivium.round.internal.GatedQueue;
import org.oblivium.spi.Randomness;
import org.oblivium.spi.Scheme;
import org.oblivium.spi.Tables;

/**
 * Runs a scheme's rounds, one at a time, in the one order that survives a crash at any point.
 *
 * <ol>
 *   <li><b>Intent</b>, durable: the round's blocks and seed. It is part of the commit before.
 *   <li><b>Fetch</b>: the scheme reads. The fence that comes back acknowledges earlier batches.
 *   <li><b>Cut</b>: the command thread runs the commands that waited, and hands over their changes.
 *   <li><b>Finish</b>: the scheme stages writes and deletes in the outbox.
 *   <li><b>Commit</b>, durable: both threads' table changes, the outbox, and the next intent. Replies leave
 *       when the {@link Padding} allows.
 *   <li><b>Write</b>: the outbox is sealed and sent, under load together with the next fetch.
 * </ol>
 *
 * <p>A crash in steps 2 to 4 leaves the intent, and the round is run again with the same reads. A crash after step 5
 * leaves the outbox, which is sent again if the fence shows that the store lacks it. Once any method has thrown, the
 * tables may be ahead of the journal: discard the driver and open another.
 */
public final class RoundDriver {
    private final Assembly parts;
    private final Executor commandThread;
    private final State state;
    private final Semaphore cutsWanted = new Semaphore(0);
    private final Ledger ledger;
    private final SealedStores stores;
    private final Scheme scheme;
    private final Front front;
    private @Nullable Metronome metronome;
    private Padding padding = new Padding(0);
    private int pacedAccesses;
    private long roundBegan;
    private byte[] seed = {};
    private List<Request> accesses = List.of();

    private RoundDriver(Assembly parts, State state, Executor commandThread, boolean back) {
        this.parts = parts;
        this.commandThread = commandThread;
        this.state = state;
        Tables own = state.back().within("driver/");
        ledger = new Ledger(own);
        stores = new SealedStores(parts, ledger, parts.meters());
        scheme = parts.blueprint()
                .factory()
                .apply(new SchemeSupplies(parts, state.back().within("scheme/")));
        front = back
                ? new Mailboxes(state.front(), cutsWanted::release)
                : new BlockPool(parts.geometry(), parts.blueprint(), state.front(), cutsWanted::release);
    }

    /**
     * Recovers the state, takes the stores over, and formats them if that is still to do. The calling thread becomes
     * the round thread.
     *
     * @param commandThread runs tasks in order, on the one thread that uses {@link #blocks}
     * @param formatProgress hears the share of formatting that is done
     * @throws Failure if the journal is damaged or a store does not belong with it. Neither has then been changed.
     */
    public static RoundDriver open(Assembly parts, Executor commandThread, DoubleConsumer formatProgress) {
        return open(parts, parts.journal().recover(), commandThread, formatProgress);
    }

    /** The same, with a state that the caller has recovered from the journal. Changes to it enter the first commit. */
    public static RoundDriver open(Assembly parts, State state, Executor commandThread, DoubleConsumer formatProgress) {
        return new RoundDriver(parts, state, commandThread, false).start(formatProgress);
    }

    /** The same for a back shard, which has {@link #mail} in the place of {@link #blocks}. */
    public static RoundDriver openBack(
            Assembly parts, State state, Executor commandThread, DoubleConsumer formatProgress) {
        return new RoundDriver(parts, state, commandThread, true).start(formatProgress);
    }

    private RoundDriver start(DoubleConsumer formatProgress) {
        claim();
        format(formatProgress);
        resume();
        return this;
    }

    public Mailboxes mail() {
        return (Mailboxes) front;
    }

    public BlockService blocks() {
        return (BlockPool) front;
    }

    /** Makes all rounds from now on keep a constant rate. Call it before the command thread has {@link #blocks}. */
    public void keep(Pace pace) {
        ((BlockPool) front).keep(pace, new Keystream(freshSeed()));
        pacedAccesses = pace.accesses();
        metronome = new Metronome(pace.interval(), parts.meters().missedBeats);
    }

    /**
     * Makes all rounds from now on wait for a grant. Call it before the command thread has {@link #blocks}.
     *
     * @param changed hears, on the command thread, when the queue stops being empty and when a commit is done
     */
    public GatedQueue gate(Runnable changed) {
        return ((BlockPool) front).gate(changed, new Keystream(freshSeed()));
    }

    /**
     * From now on, holds each exchange with the store until a time that follows from the round's size.
     *
     * @param percent how much may be added to the proxy's own work in a round, on average
     */
    public void pad(int percent) {
        padding = new Padding(percent);
    }

    /** Makes a block read as an error until it is overwritten. */
    public void markLost(int block) {
        ledger.markLost(block);
    }

    /**
     * Makes one commit, which closes the open round if there is one. With nothing to do, it waits for work up to
     * {@code patience}, and then only makes sure that the stores have every batch.
     *
     * @return whether there was work
     */
    public boolean step(Duration patience) throws InterruptedException {
        if (metronome != null) {
            return stepOnBeat(metronome, patience);
        }
        if (accesses.isEmpty() && !cutsWanted.tryAcquire(patience.toNanos(), TimeUnit.NANOSECONDS)) {
            stores.settle();
            return false;
        }
        OpenRound round = fetch();
        boolean snapshot = parts.journal().wantsSnapshot();
        cutsWanted.drainPermits();
        CompletableFuture<Cut> cutting = CompletableFuture.supplyAsync(() -> front.cut(snapshot), commandThread);
        ShortWait.linger(cutting);
        boolean hasBatch = close(round, cutting.join());
        if (round != null && padding.isOn()) {
            stores.sealHeld();
            round.holdCommit(accesses.size());
        }
        boolean awaited = hasBatch && round != null && round.awaited();
        if (awaited) {
            stores.write(false);
            stores.confirm();
        }
        release();
        if (hasBatch && !awaited) {
            stores.write(!accesses.isEmpty());
        }
        return true;
    }

    /** Each batch waits for the next beat, since how soon its commit was done depends on the load. */
    private boolean stepOnBeat(Metronome beats, Duration patience) throws InterruptedException {
        if (!beats.await(patience)) {
            return false;
        }
        OpenRound round = fetch();
        cutsWanted.drainPermits();
        PacedCut cut = new PacedCut((BlockPool) front, parts.journal().wantsSnapshot(), commandThread);
        if (cut.missesItsRound(beats.spareNanos())) {
            do {
                close(round, new Cut(PacedCut.fallbacks(accesses), 0, List.of(), filling(), null));
                beats.await();
                round = fetch();
            } while (!cut.readyWithin(0));
        }
        close(round, cut.join());
        release();
        return true;
    }

    private List<Request> filling() {
        Randomness random = new Keystream(freshSeed());
        return Stream.generate(() ->
                        new Request(new Buffer(random.nextInt(parts.geometry().capacity())), null))
                .limit(pacedAccesses)
                .toList();
    }

    /** Finishes the open round if there is one, and commits it with the next one's intent. Returns whether it has a batch. */
    private boolean close(@Nullable OpenRound round, Cut cut) {
        if (round != null) {
            round.countWrites(metronome == null ? cut.writes() : accesses.size());
            scheme.finish(round, cut.changes());
            cut.changes().forEach(change -> ledger.markOverwritten(change.block()));
        }
        boolean hasBatch = round != null && closeBatch(round);
        accesses = cut.next();
        seed = freshSeed();
        ledger.setIntent(accesses.isEmpty() ? null : Intent.of(seed, accesses));
        commit(cut.tableChanges(), cut.image(), hasBatch);
        if (round != null) {
            parts.meters().rounds.record(System.nanoTime() - roundBegan, TimeUnit.NANOSECONDS);
        }
        return hasBatch;
    }

    /** Lets the replies of the last cut leave. */
    private void release() {
        String alarm = scheme.alarm();
        commandThread.execute(() -> front.committed(alarm));
    }

    /** Waits until the stores have every batch. An open round stays open for the next start. */
    public void settle() {
        stores.settle();
    }

    /** Null if the last commit opened no round. */
    private @Nullable OpenRound fetch() {
        if (accesses.isEmpty()) {
            return null;
        }
        roundBegan = System.nanoTime();
        OpenRound round = new OpenRound(seed, accesses.size(), stores, ledger, padding);
        scheme.fetch(round, Collections.unmodifiableList(accesses));
        parts.meters().accesses.record(accesses.size());
        for (Request access : accesses) {
            if (access.contents == null || front instanceof Mailboxes) {
                continue;
            }
            if (access.contents.length != parts.geometry().blockSize()) {
                throw new IllegalStateException("the scheme served a block of " + access.contents.length + " bytes");
            }
            if (access.change != null) {
                ledger.markOverwritten(access.block());
            }
            access.lost = ledger.isLost(access.block());
        }
        return round;
    }

    private boolean closeBatch(OpenRound round) {
        // The commit may drop the batch two before its own, so the stores must have that.
        stores.confirmAllButLast();
        if (!round.close()) {
            return false;
        }
        ledger.nextBatch();
        return true;
    }

    private void commit(List<byte[]> frontChanges, @Nullable Image frontImage, boolean hasBatch) {
        if (hasBatch) {
            stores.holdAfter(() -> commit(frontChanges, frontImage));
        } else {
            commit(frontChanges, frontImage);
        }
    }

    private void commit(List<byte[]> frontChanges, @Nullable Image frontImage) {
        List<byte[]> chunks = new ArrayList<>(frontChanges);
        chunks.addAll(state.back().takeChanges());
        Timer.Sample sample = Timer.start();
        parts.journal().commit(chunks);
        if (!chunks.isEmpty()) {
            sample.stop(parts.meters().commits);
            parts.meters()
                    .commitBytes
                    .record(chunks.stream().mapToDouble(chunk -> chunk.length).sum());
        }
        parts.meters().lostBlocks.set(ledger.lostBlocks());
        parts.meters().tableBytes = state.back().heapBytes();
        if (frontImage != null) {
            parts.journal().snapshot(frontImage.and(state.back().freeze()));
        }
    }

    private void claim() {
        stores.inspect(parts.acceptDataLoss());
        ledger.beginEpoch(parts.entropy().nextLong());
        commit(state.front().takeChanges(), null);
        stores.claim();
    }

    private void format(DoubleConsumer progress) {
        while (!ledger.formatted()) {
            OpenRound round = new OpenRound(freshSeed(), 0, stores, ledger, padding);
            double done = scheme.format(round);
            if (done >= 1) {
                ledger.markFormatted();
            }
            boolean hasBatch = closeBatch(round);
            commit(List.of(), parts.journal().wantsSnapshot() ? state.front().freeze() : null, hasBatch);
            if (hasBatch) {
                stores.write(false);
            }
            progress.accept(done);
        }
        stores.settle();
    }

    private void resume() {
        Intent intent = ledger.intent();
        seed = intent == null ? seed : intent.seed();
        accesses = front.resume(intent, parts.entropy());
    }

    private byte[] freshSeed() {
        byte[] fresh = new byte[Keystream.SEED_BYTES];
        parts.entropy().nextBytes(fresh);
        return fresh;
    }
}
