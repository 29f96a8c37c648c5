package org.oblivium.proxy.keyspace.internal;

import org.oblivium.io.internal.Heap;
import org.oblivium.proxy.keyspace.Overrun;

/**
 * The memory that one attempt at a command may take. Whatever grows with the command or with its data is charged here
 * before it is allocated. A charge that does not fit throws an {@link Overrun}, and the attempt is undone.
 *
 * <p>The four kinds of charge differ in how long the memory lives.
 */
public final class Allowance {
    private final long room;
    private long used;
    private long kept;
    private long held;
    private long wanted;

    public Allowance(long room) {
        this.room = room;
    }

    public static Allowance unlimited() {
        return new Allowance(Long.MAX_VALUE);
    }

    /** Checks that there is room for memory that is garbage again before the next charge. */
    public void require(long bytes) {
        long total = total() + bytes;
        if (total > room) {
            wanted = Math.max(wanted, total);
            throw new Overrun("OOM the command needs more memory than it can have (memory-budget)");
        }
    }

    /**
     * Charges memory that lives until the present command ends, which may be one of many in a script or a transaction.
     */
    public void use(long bytes) {
        used += checked(bytes);
    }

    /** Charges memory that lives as long as the attempt: blocks, and the records that undo and journal changes. */
    public void keep(long bytes) {
        kept += checked(bytes);
    }

    /** Charges memory that lives until the reply has been sent. */
    public void hold(long bytes) {
        held += checked(bytes);
    }

    /** Marks a place that {@link #releaseTo} can return to. */
    public long mark() {
        return used;
    }

    /** Takes back what {@link #use} has charged since the mark. */
    public void releaseTo(long mark) {
        used = mark;
    }

    public long room() {
        return room;
    }

    public long total() {
        return used + kept + held;
    }

    public long held() {
        return held;
    }

    /** The least room with which the attempt would have got further, or 0 if every charge has fitted. */
    public long wanted() {
        return wanted;
    }

    private long checked(long bytes) {
        long rounded = Heap.arrayBytes(bytes);
        require(rounded);
        return rounded;
    }
}
