package org.oblivium.round;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.oblivium.round.internal.Flow;

/** A lease on a {@link BlockPool}: it keeps the count of what a command has paid and still owes. */
final class PoolLease implements Lease {
    final Owner owner;
    final @Nullable Flow flow;

    private final BlockPool pool;
    private final List<Buffer> pinned = new ArrayList<>();
    private int accesses;
    private int unserved;
    private int credit;
    private long servedAtCut = -1;
    private boolean closed;
    private boolean oversized;
    private boolean bulk;

    PoolLease(BlockPool pool, Owner owner) {
        this.pool = pool;
        this.owner = owner;
        flow = owner.flow();
    }

    @Override
    public void expect(int count) {
        oversized = count > pool.roundAccesses();
        bulk = oversized || (flow != null && (flow.inBulk > 0 || flow.queued + count > pool.roundAccesses()));
    }

    /** Whether the accesses that it queues now are more than a round holds. */
    boolean oversized() {
        return oversized;
    }

    /** Whether they go into the queue for bulk work. */
    boolean bulk() {
        return bulk;
    }

    @Override
    public void prefetch(int block) {
        keep(block);
        prepay(block);
    }

    @Override
    public void keep(int block) {
        Buffer buffer = pool.buffer(block);
        pool.pin(buffer);
        pinned.add(buffer);
    }

    @Override
    public boolean riding() {
        return unserved == 0 && pool.takesChangesOf(servedAtCut);
    }

    @Override
    public void forfeit() {
        credit = 0;
    }

    @Override
    public void prepay(int block) {
        queue(block);
        credit++;
    }

    @Override
    public boolean waiting() {
        return unserved > 0;
    }

    @Override
    public int accesses() {
        return accesses;
    }

    @Override
    public Contents read(int block) {
        Buffer buffer = pool.buffer(block);
        if (buffer.contents != null) {
            pay(block);
            return buffer.contents;
        }
        if (buffer.promised == null) {
            buffer.promised = new Contents(null);
        }
        queue(block);
        return buffer.promised;
    }

    @Override
    public void write(int block, byte[] contents) {
        if (pool.write(block, contents)) {
            pay(block);
        } else {
            queue(block);
        }
    }

    @Override
    public void pay(int block) {
        if (credit > 0) {
            credit--;
        } else {
            queue(block);
        }
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        pool.closed(this);
        pinned.forEach(pool::unpin);
        pinned.clear();
        if (unserved == 0) {
            pool.releaseAtNextCommit(this);
        }
    }

    /** Notes that one access was served, and returns whether it was the last. */
    boolean served(long cut) {
        servedAtCut = cut;
        unserved--;
        if (unserved == 0 && closed) {
            pool.releaseAtNextCommit(this);
        }
        return unserved == 0;
    }

    /** Tells the owner that the last access was served. */
    void tellServed() {
        if (closed) {
            owner.paid();
        } else {
            owner.fetched();
        }
    }

    private void queue(int block) {
        if (closed) {
            throw new IllegalStateException("the lease is closed");
        }
        pool.enqueue(pool.buffer(block), this);
        accesses++;
        unserved++;
    }
}
