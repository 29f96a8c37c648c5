package org.oblivium.round;

import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Observer;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.internal.Heap;
import org.oblivium.journal.TableGroup;
import org.oblivium.spi.Blueprint;
import org.oblivium.spi.BytesTable;
import org.oblivium.spi.Change;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.Randomness;
import org.oblivium.spi.Tables;

/**
 * The command thread's half of a round: the queue of accesses, the blocks in memory, and the leases that wait.
 *
 * <p>The two threads meet only in {@link #cut}, which the round thread has this thread run between a round's fetch and
 * its finish. Commands that were waiting for the fetched blocks run inside it, so their changes ride on the same
 * round. A block that is still dirty at a cut is journaled there, and stays in the dirty-block table until the commit
 * in which the scheme takes it. So a command is durable after one commit, however many rounds its blocks need.
 */
final class BlockPool implements BlockService, AccessSource {
    private static final String KEYSPACE = "keyspace/";

    /** The heap that a buffer takes besides its block, and that an access takes. */
    private static final int BUFFER_BYTES = 128;

    private static final int ACCESS_BYTES = 64;

    private final Geometry geometry;
    private final Blueprint blueprint;
    private final TableGroup group;
    private final BytesTable dirtyBlocks;

    private final Runnable wake;
    private final Int2ObjectOpenHashMap<Buffer> buffers = new Int2ObjectOpenHashMap<>();
    private final AccessQueue queue;
    private final List<Buffer> unjournaled = new ArrayList<>();
    private List<Request> round = List.of();
    private List<Request> closing = List.of();

    /** The round that followed the open one before a crash, until the next cut opens it. */
    private @Nullable Following announced;

    private final List<Request> announcedAccesses = new ArrayList<>();

    /** The dirty blocks that this cut has handed over, or null if each group of tables journals its own bytes. */
    private @Nullable List<byte[]> handedOver;

    private List<PoolLease> finished = new ArrayList<>();
    private List<PoolLease> committing = List.of();
    private @Nullable Observer observer;
    private @Nullable String alarm;
    private @Nullable Tap tap;
    private @Nullable Pace pace;
    private @Nullable RoundGate gate;
    private IntSupplier randomBlocks = () -> 0;
    private long totalAccesses;
    private int heldAccesses;
    private int heldWithinRounds;

    /** The accesses of leases that are open, which no commit frees. */
    private int openAccesses;

    private boolean cutRequested;
    private final long blockBytes;
    private int pinnedBuffers;
    private long committingBytes;
    private long cuts;
    private boolean takingChanges;

    /** {@code wake} tells the round thread that a cut is wanted. */
    BlockPool(Geometry geometry, Blueprint blueprint, TableGroup group, Runnable wake) {
        this.geometry = geometry;
        this.blueprint = blueprint;
        this.group = group;
        this.wake = wake;
        dirtyBlocks = group.bytes("pool/dirty");
        blockBytes = Heap.arrayBytes(geometry.blockSize()) + BUFFER_BYTES;
        queue = new AccessQueue(group, blueprint.maxAccesses());
    }

    @Override
    public void expect(Following following) {
        announced = following;
    }

    /** Takes up the dirty blocks too. */
    @Override
    public List<Request> resume(@Nullable Intent intent, RandomGenerator entropy) {
        round = new ArrayList<>();
        for (int i = 0; intent != null && i < intent.blocks().length; i++) {
            Request request = new Request(buffer(intent.blocks()[i]), null);
            request.change = intent.changes().get(i);
            request.buffer.inRound++;
            round.add(request);
        }
        Following following = announced;
        for (int i = 0; following != null && i < following.blocks().length; i++) {
            Request request = new Request(buffer(following.blocks()[i]), null);
            request.buffer.inRound++;
            announcedAccesses.add(request);
        }
        // The clients are gone, but their reads are made all the same, or the store could tell the writes among them.
        queue.recover(following, block -> enqueue(buffer(block), null), block -> enqueue(buffer(block), null, true));
        for (int block = dirtyBlocks.nextKey(0); block >= 0; block = dirtyBlocks.nextKey(block + 1)) {
            Buffer buffer = buffer(block);
            buffer.contents = new Contents(dirtyBlocks.get(block));
            buffer.dirty = true;
            buffer.writes = 1;
            if (buffer.inRound + buffer.queued == 0) {
                enqueue(buffer, null);
            }
        }
        // The first release recorded only how many accesses were queued.
        while (following == null && queue.size() < queue.recordedSize()) {
            enqueue(buffer(entropy.nextInt(geometry.capacity())), null);
        }
        return round;
    }

    /** Fills every round from now on. Call it before the command thread has the pool. */
    void keep(Pace newPace, Randomness random) {
        pace = newPace;
        randomBlocks = () -> random.nextInt(geometry.capacity());
    }

    /** From now on, a dirty block that the scheme takes is not journaled a second time. Call it before the command thread has the pool. */
    void handOverChanges() {
        handedOver = new ArrayList<>();
    }

    /** Makes every round from now on wait for a grant. Call it before the command thread has the pool. */
    RoundGate gate(Runnable changed, Randomness random) {
        gate = new RoundGate(
                queue::size,
                blueprint.maxAccesses(),
                !round.isEmpty(),
                this::requestCut,
                changed,
                () -> random.nextInt(geometry.capacity()));
        return gate;
    }

    /** Runs the commands that waited for the open round. */
    @Override
    public Cut cut(boolean snapshot) {
        return cut(snapshot, () -> true);
    }

    /** @param inTime is asked once the commands have run, and says whether the round still waits for their changes */
    Cut cut(boolean snapshot, BooleanSupplier inTime) {
        cutRequested = true;
        cuts++;
        takingChanges = !blueprint.changesUpFront();
        List<Request> served = takeServed();
        closing = served;
        if (observer != null) {
            observer.committing();
        }
        closing = List.of();
        takingChanges = false;
        List<Change> changes = takeChanges(served, inTime.getAsBoolean());
        int writes = takeWrites(served);
        for (Buffer buffer : unjournaled) {
            buffer.unjournaled = false;
            if (buffer.dirty) {
                dirtyBlocks.put(buffer.block, buffer.dirtyBytes());
            }
        }
        unjournaled.clear();
        byte[] seed = announced == null ? null : announced.seed();
        round = announced != null ? announcedRound() : gate == null ? nextRound() : grantedRound(gate);
        int size = gate == null || round.isEmpty() ? round.size() : gate.epochAccesses();
        queue.record();
        committing = finished;
        finished = new ArrayList<>();
        cutRequested = false;
        committingBytes = group.changedBytes();
        List<byte[]> tableChanges = group.takeChanges();
        List<byte[]> handed = handedOver == null ? List.of() : List.copyOf(handedOver);
        if (handedOver != null) {
            handedOver.clear();
        }
        return new Cut(changes, writes, tableChanges, handed, round, seed, size, snapshot ? group.freeze() : null);
    }

    @Override
    public void committed(@Nullable String schemeAlarm) {
        alarm = schemeAlarm;
        committingBytes = 0;
        for (PoolLease lease : committing) {
            heldAccesses -= lease.accesses();
            heldWithinRounds -= Math.min(lease.accesses(), blueprint.maxAccesses());
            lease.owner.released();
        }
        committing = List.of();
        if (observer != null) {
            observer.committed();
        }
        if (gate != null) {
            gate.committed();
        }
    }

    private List<Request> takeServed() {
        List<Request> served = new ArrayList<>(round.size());
        List<Request> deferred = new ArrayList<>();
        List<PoolLease> ready = new ArrayList<>();
        for (Request request : round) {
            if (!request.served()) {
                deferred.add(request);
                continue;
            }
            served.add(request);
            if (request.change == null) {
                request.buffer.fetched(request.lost ? null : request.contents);
            }
            if (request.lease != null && request.lease.served(cuts)) {
                ready.add(request.lease);
            }
        }
        for (int i = deferred.size() - 1; i >= 0; i--) {
            Request request = deferred.get(i);
            request.change = null;
            request.buffer.inRound--;

            request.buffer.queued++;
            queue.putBack(request);
        }
        round = List.of();
        ready.forEach(PoolLease::tellServed);
        return served;
    }

    private List<Change> takeChanges(List<Request> served, boolean inTime) {
        List<Change> changes = new ArrayList<>();
        boolean riding = inTime && !blueprint.changesUpFront();
        for (Request request : served) {
            Buffer buffer = request.buffer;
            byte[] given = blueprint.changesUpFront() ? request.change : request.fallback;
            if (buffer.dirty && (riding || Arrays.equals(given, buffer.dirtyBytes()))) {
                if (riding) {
                    changes.add(new Change(buffer.block, buffer.dirtyBytes()));
                }
                buffer.dirty = false;
                removeDirty(buffer.block);
            }
            buffer.inRound--;
            if (buffer.dirty && buffer.inRound + buffer.queued == 0) {
                enqueue(buffer, null);
            }
            dropIfUnneeded(buffer);
        }
        return changes;
    }

    private void removeDirty(int block) {
        if (handedOver == null) {
            dirtyBlocks.remove(block);
            return;
        }
        byte[] contents = group.handOver(dirtyBlocks, block);
        if (contents != null) {
            handedOver.add(contents);
        }
    }

    /** Counts one write for each access to a written block, so that repeats cost what distinct blocks do. */
    private static int takeWrites(List<Request> served) {
        int writes = 0;
        for (Request request : served) {
            Buffer buffer = request.buffer;
            int taken = buffer.queued == 0 ? buffer.writes : Math.min(1, buffer.writes);
            buffer.writes -= taken;
            writes += taken;
        }
        return writes;
    }

    private List<Request> announcedRound() {
        List<Request> next = List.copyOf(announcedAccesses);
        announced = null;
        announcedAccesses.clear();
        return next;
    }

    private List<Request> nextRound() {
        while (pace != null && queue.size() < pace.accesses()) {
            enqueue(buffer(randomBlocks.getAsInt()), null);
        }
        int size = queue.prepareRound(pace == null ? blueprint.maxAccesses() : pace.accesses());
        return dequeue(pace == null ? size : pace.accesses());
    }

    private List<Request> grantedRound(RoundGate granting) {
        int size = granting.takeGrant();
        List<Request> next = dequeue(queue.prepareRound(size));
        while (next.size() < size) {
            Request filler = new Request(buffer(granting.randomBlock()), null);
            filler.buffer.inRound++;
            next.add(filler);
        }
        return next;
    }

    private List<Request> dequeue(int size) {
        List<Request> next = new ArrayList<>(size);
        while (next.size() < size) {
            Request request = queue.remove();
            Buffer buffer = request.buffer;
            // A change that is sent up front hides the old contents, so a promise of them needs an access before it.
            if (blueprint.changesUpFront() && buffer.dirty && (buffer.promised == null || buffer.inRound > 0)) {
                request.change = buffer.dirtyBytes();
            }
            request.fallback = pace != null && buffer.dirty && !blueprint.changesUpFront() ? buffer.dirtyBytes() : null;
            buffer.queued--;
            buffer.inRound++;
            next.add(request);
        }
        return next;
    }

    /** Whether that cut is under way, and can still take a change to a block of its round. */
    boolean takesChangesOf(long cut) {
        return takingChanges && cut == cuts;
    }

    Buffer buffer(int block) {
        Buffer buffer = buffers.get(Objects.checkIndex(block, geometry.capacity()));
        if (buffer == null) {
            buffer = new Buffer(block);
            buffers.put(block, buffer);
        }
        return buffer;
    }

    /** Makes the block dirty, and returns whether an access that can carry it to the scheme is already on its way. */
    boolean write(int block, byte[] contents) {
        if (contents.length != geometry.blockSize()) {
            throw new IllegalArgumentException("a block has " + geometry.blockSize() + " bytes");
        }
        Buffer buffer = buffer(block);
        buffer.contents = new Contents(contents);
        buffer.dirty = true;
        buffer.writes++;
        if (tap != null) {
            tap.written(block, contents);
        }
        if (!buffer.unjournaled) {
            buffer.unjournaled = true;
            unjournaled.add(buffer);
        }
        return buffer.queued > 0 || (buffer.inRound > 0 && !blueprint.changesUpFront());
    }

    void enqueue(Buffer buffer, @Nullable PoolLease lease) {
        enqueue(buffer, lease, lease != null && lease.bulk());
    }

    private void enqueue(Buffer buffer, @Nullable PoolLease lease, boolean isBulk) {
        queue.add(new Request(buffer, lease), isBulk);
        buffer.queued++;
        if (lease != null) {
            heldAccesses++;
            openAccesses++;
            heldWithinRounds += lease.accesses() < blueprint.maxAccesses() ? 1 : 0;
            totalAccesses++;
        }
        if (gate != null) {
            gate.enqueued();
        }
        requestCut();
    }

    void pin(Buffer buffer) {
        pinnedBuffers += buffer.pins++ == 0 ? 1 : 0;
    }

    void unpin(Buffer buffer) {
        pinnedBuffers -= --buffer.pins == 0 ? 1 : 0;
        dropIfUnneeded(buffer);
    }

    private void dropIfUnneeded(Buffer buffer) {
        if (!buffer.needed()) {
            buffers.remove(buffer.block);
        }
    }

    void closed(PoolLease lease) {
        openAccesses -= lease.accesses();
    }

    void releaseAtNextCommit(PoolLease lease) {
        finished.add(lease);
        requestCut();
    }

    private void requestCut() {
        if (!cutRequested) {
            cutRequested = true;
            wake.run();
        }
    }

    @Override
    public Geometry geometry() {
        return geometry;
    }

    @Override
    public Tables tables() {
        return group.within(KEYSPACE);
    }

    @Override
    public Tables copyOfTables() {
        return group.copy().within(KEYSPACE);
    }

    @Override
    public void tap(@Nullable Tap newTap) {
        tap = newTap;
    }

    @Override
    public long totalAccesses() {
        return totalAccesses;
    }

    @Override
    public Lease lease(Lease.Owner owner) {
        return new PoolLease(this, owner);
    }

    @Override
    public @Nullable Contents peek(int block) {
        Buffer buffer = buffers.get(block);
        return buffer == null ? null : buffer.contents;
    }

    @Override
    public void editServed(Editor editor) {
        for (Request request : closing) {
            Buffer buffer = request.buffer;
            if (buffer.contents != null) {
                boolean awaited = buffer.pins > 0 || buffer.queued > 0 || tap != null;
                byte[] edited = editor.edit(buffer.block, buffer.contents.bytes(), awaited);
                if (edited != null) {
                    write(buffer.block, edited);
                }
            }
        }
    }

    @Override
    public boolean isQueued(int block) {
        Buffer buffer = buffers.get(block);
        return buffer != null && buffer.queued > 0;
    }

    @Override
    public int heldAccesses() {
        return heldAccesses;
    }

    @Override
    public int heldAccessesWithinRounds() {
        return heldWithinRounds;
    }

    @Override
    public long workingBytes() {
        return blockBytes * buffers.size()
                + (long) geometry.blockSize() * unjournaled.size()
                + (long) ACCESS_BYTES * heldAccesses
                + group.changedBytes()
                + committingBytes;
    }

    @Override
    public long pinnedBytes() {
        return blockBytes * pinnedBuffers + (long) ACCESS_BYTES * openAccesses;
    }

    @Override
    public int roundAccesses() {
        return blueprint.maxAccesses();
    }

    @Override
    public boolean changesUpFront() {
        return blueprint.changesUpFront();
    }

    @Override
    public boolean idle() {
        return Stream.of(queue.stream(), round.stream(), announcedAccesses.stream())
                .flatMap(requests -> requests)
                .allMatch(request -> request.lease == null && !request.buffer.dirty);
    }

    @Override
    public @Nullable String alarm() {
        return alarm;
    }

    @Override
    public void observe(Observer newObserver) {
        observer = newObserver;
    }
}
