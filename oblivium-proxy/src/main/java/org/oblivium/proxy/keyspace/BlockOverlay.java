package org.oblivium.proxy.keyspace;

import static java.util.Objects.requireNonNull;

import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.internal.Heap;
import org.oblivium.proxy.keyspace.internal.Allowance;
import org.oblivium.round.Contents;
import org.oblivium.round.Lease;

/**
 * The blocks as one attempt at a command sees them, and the bill for them.
 *
 * <p>Writes stay here until the attempt succeeds. Each use of a key is billed one access for each distinct block that
 * it touches, or one if it touches none, whatever happened to be in memory.
 */
final class BlockOverlay {
    /** The heap that an access takes, and that a block in memory takes besides its bytes. */
    private static final int TOUCH_BYTES = 96;

    private static final int BLOCK_OVERHEAD_BYTES = 160;

    /** Up to this many accesses, a block that is asked for twice is simply charged twice. */
    private static final int FEW_TOUCHES = 8;

    private enum Use {
        READ,
        PROMISE,
        WRITE
    }

    /** One access on the bill. {@code promise} and {@code index} say where a promised block goes. */
    private record Touch(int block, Use use, Contents @Nullable [] promise, int index) {}

    private final Keyspace keyspace;
    private final Footprint footprint;
    private final Deque<Runnable> undo;
    private final LongConsumer makeRoom;
    private final List<Touch> touches = new ArrayList<>(2);
    private final List<Key> keys = new ArrayList<>(2);
    private final Int2ObjectOpenHashMap<byte[]> written = new Int2ObjectOpenHashMap<>(2);
    private final IntArrayList allocated = new IntArrayList(0);
    private final IntArrayList alsoRead = new IntArrayList(0);
    private long promisedBlocks;
    private final Allowance allowance;
    private final long blockBytes;
    private @Nullable IntSet chargedBlocks;
    private int untouchedKeys;
    private boolean faulted;
    private int picksUsed;

    BlockOverlay(
            Keyspace keyspace, Footprint footprint, Deque<Runnable> undo, LongConsumer makeRoom, Allowance allowance) {
        this.allowance = allowance;
        blockBytes = Heap.arrayBytes(keyspace.zeros.length) + BLOCK_OVERHEAD_BYTES;
        this.makeRoom = makeRoom;
        this.keyspace = keyspace;
        this.footprint = footprint;
        this.undo = undo;
    }

    List<Key> keys() {
        return keys;
    }

    void opened(Key key) {
        key.position = keys.size();
        keys.add(key);
        untouchedKeys++;
    }

    /**
     * Bills a read, and returns whether the block may be used now. A block that another command fetched may not be used
     * until this command has waited for as many accesses as it has needed. Otherwise the hit would save it a round, and
     * the store would see that the two commands share a block.
     */
    boolean need(Key key, int block) {
        if (touch(key, new Touch(block, Use.READ, null, 0))) {
            key.early |= !footprint.hasEarned(bill());
        } else if (!written.containsKey(block)) {
            if (alsoRead.isEmpty() || alsoRead.getInt(alsoRead.size() - 1) != block) {
                allowance.keep(Integer.BYTES);
                alsoRead.add(block);
            }
        }
        boolean present = !key.early && (written.containsKey(block) || keyspace.blocks.peek(block) != null);
        faulted |= !present;
        return present;
    }

    /** The blocks' bytes, or a fault that asks for all of them at once. */
    byte[][] read(Key key, int[] blocks) {
        boolean present = true;
        for (int block : blocks) {
            present &= need(key, block);
        }
        if (!present) {
            throw new Fault();
        }
        byte[][] contents = new byte[blocks.length][];
        for (int i = 0; i < blocks.length; i++) {
            byte[] own = written.get(blocks[i]);
            contents[i] = own != null ? own : intact(requireNonNull(keyspace.blocks.peek(blocks[i])));
        }
        return contents;
    }

    /** The blocks as they were before this attempt, to be looked at once the lease is released. */
    Supplier<byte[][]> promise(Key key, int[] blocks) {
        // The blocks outlive their accesses, and are then joined into one more copy.
        allowance.hold((long) keyspace.zeros.length * blocks.length);
        promisedBlocks += blocks.length;
        Contents[] promise = new Contents[blocks.length];
        for (int i = 0; i < blocks.length; i++) {
            firstTouch(key, blocks[i]);
            add(new Touch(blocks[i], Use.PROMISE, promise, i));
        }
        return () -> {
            byte[][] contents = new byte[promise.length][];
            Arrays.setAll(contents, i -> intact(promise[i]));
            return contents;
        };
    }

    void write(Key key, int block, byte[] contents) {
        // A block's last contents are also copied into the journal.
        allowance.keep(blockBytes + (written.containsKey(block) ? 0 : contents.length));
        touch(key, new Touch(block, Use.WRITE, null, 0));
        byte[] before = written.put(block, contents);
        undo.push(before == null ? () -> written.remove(block) : () -> written.put(block, before));
    }

    /** Takes free blocks, starting with {@code preferred} if that is a free one. */
    int[] allocate(Key key, long count, int preferred) {
        Allocator allocator = keyspace.allocator;
        makeRoom.accept(count);
        allowance.require(count * (blockBytes + keyspace.zeros.length));
        int[] blocks = new int[(int) count];
        for (int i = 0; i < count; i++) {
            int wish = pickedBefore(key);
            wish = wish >= 0 ? wish : preferred;
            blocks[i] = wish >= 0 && allocator.isFree(wish) ? wish : allocator.nextFree();
            allocator.take(blocks[i]);
            allocated.add(blocks[i]);
        }
        undo.push(() -> Arrays.stream(blocks).forEach(allocator::free));
        return blocks;
    }

    /** A free block that the last fetch asked for, so that a write to it needs no further access; or -1. */
    private int pickedBefore(Key key) {
        // The key may have been deleted since that fetch, and its new value can then go where the old one was.
        int own = footprint.firstBlock(key.position);
        if (own >= 0 && keyspace.allocator.isFree(own)) {
            return own;
        }
        IntList picked = footprint.picked();
        while (picksUsed < picked.size() && !keyspace.allocator.isFree(picked.getInt(picksUsed))) {
            picksUsed++;
        }
        return picksUsed < picked.size() ? picked.getInt(picksUsed) : -1;
    }

    void free(int[] blocks) {
        for (int block : blocks) {
            keyspace.allocator.free(block);
        }
        undo.push(() -> Arrays.stream(blocks).forEach(keyspace.allocator::take));
    }

    /** The heap that promised blocks take, from their arrival until the reply is made. */
    long promisedBytes() {
        return promisedBlocks * blockBytes;
    }

    /** The accesses that the attempt must pay for. */
    int bill() {
        return touches.size() + untouchedKeys;
    }

    /** Forgets the bill, for a command that is refused because of its size. */
    void waive() {
        touches.clear();
        keys.clear();
        untouchedKeys = 0;
    }

    /**
     * Makes a fetch: asks for blocks, so that they are in memory for the next attempt. The first two fetches ask for
     * the whole bill, so that the command's writes can be part of either round. Later ones ask only for what the bill
     * has grown by.
     */
    void prepay() {
        int bill = bill();
        if (bill == 0) {
            return;
        }
        Lease lease = footprint.lease;
        boolean whole = footprint.fetches() < (keyspace.blocks.changesUpFront() ? 1 : 2);
        int owed = whole ? bill : bill - footprint.billed();
        IntSet readLater = alsoRead.isEmpty() ? IntSet.of() : new IntOpenHashSet(alsoRead);
        IntArrayList others = new IntArrayList();
        lease.forfeit();
        for (Touch touch : touches) {
            if ((touch.use != Use.WRITE || readLater.contains(touch.block)) && footprint.pin(touch.block)) {
                lease.prefetch(touch.block);
                owed--;
            } else {
                others.add(touch.block);
            }
        }
        keys.stream().filter(Key::touchedNothing).forEach(key -> others.add(key.coverBlock()));
        for (int i = Math.max(0, others.size() - owed); i < others.size(); i++) {
            lease.prepay(others.getInt(i));
        }
        int[] firstBlocks = new int[keys.size()];
        Arrays.setAll(firstBlocks, i -> keys.get(i).firstBlock());
        footprint.pick(allocated);
        footprint.fetched(bill, faulted, firstBlocks);
    }

    /** Hands the writes and the promised reads to the lease, and pays for the accesses that no fetch has covered. */
    void settle() {
        Lease lease = footprint.lease;
        footprint.pick(allocated);
        if (!lease.riding()) {
            // The round of the last fetch has closed, so a write needs another access. A read pays for one too, or the
            // store could tell them apart.
            lease.forfeit();
        }
        for (Touch touch : touches) {
            if (touch.promise != null) {
                touch.promise[touch.index] = lease.read(touch.block);
            }
        }
        for (Touch touch : touches) {
            byte[] contents = touch.promise == null ? written.remove(touch.block) : null;
            if (contents != null) {
                lease.write(touch.block, contents);
            } else if (touch.promise == null) {
                lease.pay(touch.block);
            }
        }
        written.forEach(lease::write);
        for (Key key : keys) {
            if (key.touchedNothing()) {
                lease.pay(key.coverBlock());
            }
        }
    }

    private boolean touch(Key key, Touch touch) {
        boolean first = firstTouch(key, touch.block);
        if (first) {
            add(touch);
        }
        return first;
    }

    private boolean firstTouch(Key key, int block) {
        untouchedKeys -= key.touchedNothing() ? 1 : 0;
        return key.firstTouch(block);
    }

    private void add(Touch touch) {
        touches.add(touch);
        if ((long) touches.size() * keyspace.zeros.length > keyspace.limits.commandBytes()) {
            throw new Overrun("ERR the command needs more than " + keyspace.limits.commandBytes()
                    + " bytes of blocks at once (max-command-size)");
        }
        boolean fetched =
                touch.use != Use.WRITE && keyspace.blocks.peek(touch.block) == null && firstCharge(touch.block);
        allowance.keep(TOUCH_BYTES + (fetched ? blockBytes : 0));
    }

    private boolean firstCharge(int block) {
        if (touches.size() <= FEW_TOUCHES) {
            return true;
        }
        chargedBlocks = chargedBlocks == null ? new IntOpenHashSet() : chargedBlocks;
        return chargedBlocks.add(block);
    }

    private static byte[] intact(Contents contents) {
        byte[] bytes = contents.bytes();
        if (bytes == null) {
            throw Refusal.lostBlock();
        }
        return bytes;
    }
}
