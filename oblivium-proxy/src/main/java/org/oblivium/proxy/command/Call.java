package org.oblivium.proxy.command;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.keyspace.Footprint;
import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.proxy.keyspace.internal.Allowance;
import org.oblivium.round.Lease;

/** A command from its arrival to its reply, or a message on its way to a subscriber. */
final class Call implements Lease.Owner {
    static final byte[][] NO_WORDS = {};

    final Session session;
    final long bytes;
    final long arrived = System.nanoTime();

    /** Null if the reply was known on arrival. */
    final @Nullable Command command;

    byte[][] words;

    @Nullable
    Lease lease;

    @Nullable
    Reply reply;

    @Nullable
    Chance chance;

    int faults;

    /** The time that its attempts have taken so far. */
    long busyNanos;

    /** The protocol at the time it ran, or 0 if the client asked for no reply. */
    int protocol;

    /** What it waits for, once it has blocked. */
    Reply.@Nullable Blocked block;

    long deadline;
    boolean asleep;
    byte @Nullable [] wokenBy;

    /** Whether it is a message to a subscriber, and no command. */
    boolean message;

    /** Its reply in place of running, if it uses the keyspace: it may have run on another leader. */
    @Nullable
    Reply doubt;

    /** How long it had waited on another leader. */
    long waitedMillis;

    @Nullable
    CompletableFuture<Reply> pending;

    /** The memory of the attempt that is being made. */
    @Nullable
    Allowance allowance;

    /** While it is in {@link Admission}'s line, the room that it waits for; otherwise 0. */
    long wantedBytes;

    /** The memory that its reply and its messages take until they are sent. */
    long heldBytes;

    /** The leases, or for a message the commit, that its reply still waits for. */
    int holds;

    private final Scheduler scheduler;
    private @Nullable Footprint footprint;

    Call(Scheduler scheduler, Session session, @Nullable Command command, byte[][] words) {
        this.scheduler = scheduler;
        this.session = session;
        this.command = command;
        this.words = words;
        bytes = Queued.bytes(words);
    }

    Footprint footprint(Keyspace keyspace) {
        if (footprint == null) {
            lease = keyspace.blocks().lease(this);
            footprint = new Footprint(lease, wokenBy != null);
            holds++;
        }
        return footprint;
    }

    boolean usesKeyspace() {
        return command != null && command.kind() == Command.Kind.DATA;
    }

    boolean waitsForBlocks() {
        return lease != null && lease.waiting();
    }

    /** Lets go of its blocks. A call that wakes takes a new lease. */
    void closeLease() {
        if (lease != null) {
            lease.close();
        }
        lease = null;
        footprint = null;
        chance = null;
        faults = 0;
    }

    /** Lets go of all but the reply. */
    void retire() {
        closeLease();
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
