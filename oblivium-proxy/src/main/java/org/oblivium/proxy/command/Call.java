package org.oblivium.proxy.command;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.command.internal.HeapBytes;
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
    ReplayableRandom random;

    int faults;

    /** Whether it has been found to need more accesses than a round holds. */
    boolean large;

    /** Whether the {@link Planner} has looked at it, at the moment when it could otherwise have run. */
    boolean planned;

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

    /** While it is in {@link MemoryAdmission}'s line, the room that it waits for; otherwise 0. */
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

    /** How many times it has asked for blocks and been undone. */
    int fetches() {
        return footprint == null ? 0 : footprint.fetches();
    }

    int depth() {
        return footprint == null ? 0 : footprint.depth();
    }

    /** Lets the commands that are planned behind it find the blocks that it has created. */
    void handOn() {
        Call last = session.pipeline.lastWithBlocks;
        if (footprint != null && last != null && last != this && last.lease != null) {
            footprint.handOn(last.lease);
        }
    }

    /**
     * Whether the commands behind it can be planned only once it has run. It may change how they are read or empty their
     * database, or it may wait for long, and blocks that were pinned behind it would then be held as long.
     */
    boolean isBarrier() {
        return large
                || (command != null
                        && switch (command.kind()) {
                            case SESSION, SETTLED -> true;
                            case DATA -> command.keys().any() ? command.has(Flag.BLOCKING) : command.has(Flag.WRITE);
                            case LOCAL -> false;
                        });
    }

    boolean usesKeyspace() {
        return command != null && command.kind() == Command.Kind.DATA;
    }

    boolean writes() {
        Queued queued = session.queued();
        return command != null
                && (command.mayWrite() || (queued != null && queued.writes() && command.has(Flag.RUNS_TRANSACTION)));
    }

    /** Notes what it waits for and until when, the first time that it blocks. */
    void beginBlocking(Reply.Blocked blocked, long now) {
        block = blocked;
        deadline = blocked.timeoutMillis() == 0 ? Long.MAX_VALUE : now + blocked.timeoutMillis() - waitedMillis;
        session.memory.blockedBytes = HeapBytes.ofNames(blocked.keys());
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
        random = null;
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
    public void paid() {
        if (session.pipeline.nextToRun() != null) {
            scheduler.advance(session);
        }
    }

    @Override
    public void released() {
        scheduler.released(this);
    }
}
