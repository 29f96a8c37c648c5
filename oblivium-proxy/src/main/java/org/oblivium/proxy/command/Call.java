package org.oblivium.proxy.command;

import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.keyspace.Footprint;
import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.round.Lease;

/** A command from its arrival to its reply. */
final class Call implements Lease.Owner {
    private static final byte[][] NO_WORDS = {};
    private static final int WORD_OVERHEAD_BYTES = 24;

    final Session session;
    final long bytes;
    final long arrived = System.nanoTime();

    /** Null if the reply was known on arrival. */
    final @Nullable Command command;

    byte[][] words;

    @Nullable
    Call next;

    @Nullable
    Lease lease;

    @Nullable
    Footprint footprint;

    @Nullable
    Reply reply;

    int faults;

    /** The protocol at the time it ran, or 0 if the client asked for no reply. */
    int protocol;

    /** Whether the reply may leave once those before it have. */
    boolean released;

    private final Scheduler scheduler;

    Call(Scheduler scheduler, Session session, @Nullable Command command, byte[][] words) {
        this.scheduler = scheduler;
        this.session = session;
        this.command = command;
        this.words = words;
        long size = 0;
        for (byte[] word : words) {
            size += word.length + WORD_OVERHEAD_BYTES;
        }
        bytes = size;
    }

    Footprint footprint(Keyspace keyspace) {
        if (footprint == null) {
            lease = keyspace.blocks().lease(this);
            footprint = new Footprint(lease);
        }
        return footprint;
    }

    boolean waitsForBlocks() {
        return lease != null && lease.waiting();
    }

    /** Lets go of all but the reply. */
    void retire() {
        if (lease != null) {
            lease.close();
        }
        lease = null;
        footprint = null;
        words = NO_WORDS;
    }

    @Override
    public void fetched() {
        scheduler.advance(session);
    }

    @Override
    public void released() {
        scheduler.released(this);
    }
}
