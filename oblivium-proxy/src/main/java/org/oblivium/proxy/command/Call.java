package org.oblivium.proxy.command;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CompletableFuture;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.command.internal.HeapBytes;
import org.oblivium.proxy.keyspace.Footprint;
import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.proxy.keyspace.internal.Allowance;
import org.oblivium.round.Lease;
import org.oblivium.round.internal.Flow;

/** A command from its arrival to its reply, or a message on its way to a subscriber. */
final class Call implements Lease.Owner {
    static final byte[][] NO_WORDS = {};

    /**
     * Where a call is in its life. Most go from QUEUED to FINISHED to ANSWERED. {@link #mayBecome} lists the legal moves,
     * and any other move throws. An attempt that finds a block missing is undone, and leaves the phase as it was.
     */
    enum Phase {
        /** It has no reply yet. It waits for its turn, or for the blocks or the memory that its last attempt lacked. */
        QUEUED,
        /** As QUEUED, but the {@link Planner} has asked for its blocks while an earlier command was waiting. */
        PLANNED,
        /** It waits for another client to change a key, and holds no blocks. */
        BLOCKED,
        /** A key that it was blocked on has changed, and it holds the {@link KeyspaceLock} while it runs again. */
        WOKEN,
        /** Another thread is carrying it out. */
        DELEGATED,
        /** It has a reply, which waits for its accesses, a commit, and the replies before it. A message starts here. */
        FINISHED,
        /** Its reply has been handed to the connection. */
        ANSWERED,
        /** Its connection ended before it had a reply. */
        DROPPED;

        boolean mayBecome(Phase next) {
            return switch (this) {
                case QUEUED -> next == PLANNED || PLANNED.mayBecome(next);
                case PLANNED -> next == BLOCKED || next == DELEGATED || next == FINISHED || next == DROPPED;
                case BLOCKED -> next == WOKEN || next == FINISHED || next == DROPPED;
                case WOKEN -> next == BLOCKED || next == FINISHED || next == DROPPED;
                case DELEGATED -> next == FINISHED || next == DROPPED;
                case FINISHED -> next == ANSWERED;
                case ANSWERED, DROPPED -> false;
            };
        }
    }

    /** Hears of the events that may let a call's connection go on. */
    interface Listener {
        /** Takes the connection as far as it can go now. */
        void advance(Session session);

        /** The blocks of the call's last fetch have arrived. */
        void fetched(Call call);

        /** The call is being dropped, and still has its lease. */
        void dropped(Call call);

        /** One of the holds on the call's reply has ended. */
        void released(Call call);

        /** Sends the replies that have been added since the last flush. */
        void flush();
    }

    /**
     * What became of a relayed command under earlier leaders.
     *
     * @param waitedMillis how long it has waited there
     * @param doubt its reply in place of using the keyspace, if it may have run there
     */
    record History(long waitedMillis, @Nullable Reply doubt) {
        static final History NONE = new History(0, null);
    }

    final Session session;
    final long bytes;
    final long arrived = System.nanoTime();
    final History history;

    /** It is null for a message, and for a command that was rejected on arrival. */
    final @Nullable Command command;

    /** Whether this is a message to a subscriber, and not a command. */
    final boolean message;

    byte[][] words;

    /** Whether it has been found to need more accesses than a round holds. */
    boolean large;

    /** The time that its attempts have taken so far. */
    long busyNanos;

    /** The part of that time which went into attempts that ran into a limit. */
    long overrunNanos;

    /** How long its dry run has been suspended. */
    long suspendedNanos;

    /** In how many of {@link RunAhead}'s passes it was tried without making a fetch. */
    int idlePasses;

    /** For an {@code EXEC} that is planned before its transaction has been queued, the transaction. */
    @Nullable
    Queued plannedTransaction;

    /** What its latest attempt has to tell. It is null before the first, and once that has been told. */
    @Nullable
    AttemptLog log;

    /** It is null unless the call has run a script. */
    LongScripts.@Nullable Progress script;

    /** What to do once its reply has been sent, or null. */
    @Nullable
    Runnable afterReply;

    /** The command, if it was turned away before it ran. */
    @Nullable
    Command refused;

    /** The memory that its reply and its messages take until they are sent. */
    long heldBytes;

    private final Listener listener;
    private Phase phase;
    private @Nullable Attempts attempts;
    private @Nullable Allowance allowance;
    private @Nullable ReplayableRandom random;
    private @Nullable Wait wait;
    private @Nullable CompletableFuture<Reply> delegated;
    private @Nullable Reply reply;
    private int protocol;

    /** How many leases its reply still waits for. For a message it is 1 until the commit. */
    private int holds;

    /** What the attempts on the keyspace share, from the first until the call blocks or finishes. */
    private static final class Attempts {
        final Lease lease;
        final Footprint footprint;
        boolean fetchDue;
        boolean trial;

        /** When an attempt in the call's own turn first failed, in Unix milliseconds, or 0 if none has. */
        long waitingSince;

        Attempts(Lease lease, boolean woken) {
            this.lease = lease;
            footprint = new Footprint(lease, woken);
        }
    }

    /** What a call keeps from the first time that it blocks. */
    private static final class Wait {
        final Reply.Blocked blocked;
        final long deadline;
        byte @Nullable [] wokenBy;

        Wait(Reply.Blocked blocked, long deadline) {
            this.blocked = blocked;
            this.deadline = deadline;
        }
    }

    private Call(
            Listener listener,
            Session session,
            @Nullable Command command,
            byte[][] words,
            History history,
            boolean message) {
        this.listener = listener;
        this.session = session;
        this.command = command;
        this.words = words;
        this.history = history;
        this.message = message;
        bytes = Queued.bytes(words);
        phase = message ? Phase.FINISHED : Phase.QUEUED;
    }

    static Call of(Listener listener, Session session, Command command, byte[][] words, History history) {
        return new Call(listener, session, command, words, history, false);
    }

    /** A command that cannot run. It still waits for its turn, since its error may spoil a transaction. */
    static Call rejected(Listener listener, Session session, byte[][] words, Reply error) {
        Call call = new Call(listener, session, null, words, History.NONE, false);
        call.reply = error;
        return call;
    }

    /** A message to a subscriber. It is held until {@link #released} is called after the next commit. */
    static Call message(Listener listener, Session receiver, Reply message) {
        Call call = new Call(listener, receiver, null, NO_WORDS, History.NONE, true);
        call.reply = message;
        call.protocol = receiver.protocol();
        call.holds = 1;
        return call;
    }

    Phase phase() {
        return phase;
    }

    void markPlanned() {
        become(Phase.PLANNED);
    }

    /** Gives up its blocks and waits for keys. A call that blocks again keeps its first keys and its first deadline. */
    void block(Reply.Blocked blocked, long now) {
        become(Phase.BLOCKED);
        if (wait == null) {
            long timeout = blocked.timeoutMillis();
            wait = new Wait(blocked, timeout == 0 ? Long.MAX_VALUE : now + timeout - history.waitedMillis());
            session.memory.blockedBytes = HeapBytes.ofNames(blocked.keys());
        }
        heldBytes = 0;
        closeLease();
    }

    void wake(byte[] key) {
        become(Phase.WOKEN);
        requireNonNull(wait).wokenBy = key;
    }

    /** Waits for another thread's reply, which must complete on the command thread. */
    @SuppressWarnings("FutureReturnValueIgnored") // The sequencer records any exception from advancing as its defect.
    void delegate(CompletableFuture<Reply> future) {
        become(Phase.DELEGATED);
        delegated = future;
        future.thenRun(() -> {
            listener.advance(session);
            listener.flush();
        });
    }

    /** Takes its reply, and lets go of its words and blocks. The protocol is 0 if the client asked for no reply. */
    void finish(Reply result, int replyProtocol) {
        become(Phase.FINISHED);
        reply = result;
        protocol = replyProtocol;
        closeLease();
        words = NO_WORDS;
        log = null;
    }

    /** Hands its reply over. The call forgets it, because an idle pipeline may keep its last lease, and so the call. */
    Reply takeReply() {
        become(Phase.ANSWERED);
        Reply taken = requireNonNull(reply);
        reply = null;
        return taken;
    }

    void drop() {
        become(Phase.DROPPED);
        listener.dropped(this);
        closeLease();
        words = NO_WORDS;
    }

    private void become(Phase next) {
        if (!phase.mayBecome(next)) {
            throw new IllegalStateException("a call cannot go from " + phase + " to " + next);
        }
        phase = next;
    }

    /** The error of a call that was {@link #rejected}. */
    Reply rejection() {
        return requireNonNull(reply);
    }

    /** The reply of a delegated call, or null if the other thread is not done. */
    @Nullable
    Reply delegatedReply() {
        return requireNonNull(delegated).getNow(null);
    }

    /** The client's protocol at the time that the call finished, or 0 if nothing is to be sent. */
    int protocol() {
        return protocol;
    }

    /** Whether its reply still waits for accesses or for a commit. */
    boolean held() {
        return holds > 0;
    }

    /** Lets the reply leave at once. It is for errors during an outage, when no commit may come. */
    void stopWaitingForCommit() {
        holds = 0;
    }

    /** Replaces a held reply with an error that may leave at once. A held message is dropped instead. */
    void failIfHeld(Reply error) {
        if (held()) {
            reply = error;
            protocol = command == null ? 0 : protocol;
            stopWaitingForCommit();
        }
    }

    /** What it waits for, or null if it has never blocked. */
    Reply.@Nullable Blocked blockedOn() {
        return wait == null ? null : wait.blocked;
    }

    boolean timedOut(long now) {
        return wait != null && wait.deadline <= now;
    }

    /** The key that last woke it, or null if it has never been woken. */
    byte @Nullable [] wokenBy() {
        return wait == null ? null : wait.wokenBy;
    }

    /** Starts an attempt with this much memory. The attempt draws the same random numbers as the one before it. */
    void beginAttempt(Allowance memory, boolean trial) {
        requireNonNull(attempts).trial = trial;
        log = new AttemptLog();
        allowance = memory;
        if (random != null) {
            random.rewind(memory);
        }
    }

    /** Starts an attempt that uses no keyspace. It touches no blocks, so its random numbers need not repeat. */
    void beginLocalAttempt(Allowance memory) {
        log = new AttemptLog();
        allowance = memory;
    }

    /** The memory of the attempt that is being made. */
    Allowance allowance() {
        return requireNonNull(allowance);
    }

    RandomGenerator random(RandomGenerator source) {
        if (random == null) {
            random = new ReplayableRandom(source, allowance());
        }
        return random;
    }

    /** The blocks that it holds. The first use takes a lease, and from then on the reply waits for that lease. */
    Footprint footprint(Keyspace keyspace) {
        if (attempts == null) {
            attempts = new Attempts(keyspace.blocks().lease(this), wokenBy() != null);
            holds++;
        }
        return attempts.footprint;
    }

    @Nullable
    Lease lease() {
        return attempts == null ? null : attempts.lease;
    }

    /** How many times it has asked for blocks and been undone, plans included. */
    int fetches() {
        return attempts == null ? 0 : attempts.footprint.fetches();
    }

    /** Whether the attempt that is being made only plans the call, and is certain not to be applied. */
    boolean inTrial() {
        return attempts != null && attempts.trial;
    }

    /** Notes that an attempt in the call's own turn had to be undone for want of blocks. */
    void faulted(long now) {
        Attempts own = requireNonNull(attempts);
        own.waitingSince = own.waitingSince == 0 ? now : own.waitingSince;
    }

    /** For how many milliseconds it has been waiting for blocks in its own turn. */
    long waitedMillis(long now) {
        return attempts == null || attempts.waitingSince == 0 ? 0 : now - attempts.waitingSince;
    }

    /** Says whether its next fetch is left to {@link RunAhead}'s next pass. */
    void setFetchDue(boolean due) {
        requireNonNull(attempts).fetchDue = due;
    }

    boolean waitsForBlocks() {
        return attempts != null && (attempts.fetchDue || attempts.lease.waiting());
    }

    /** Whether it is known to need more accesses than a round holds. */
    boolean exceedsRound(Keyspace keyspace) {
        return large
                || (attempts != null
                        && attempts.footprint.billed() > keyspace.blocks().roundAccesses());
    }

    /** The transaction that it runs, if it is an {@code EXEC}. */
    @Nullable
    Queued transaction() {
        return plannedTransaction == null || this == session.pipeline.nextToRun()
                ? session.queued()
                : plannedTransaction;
    }

    /** Keeps the blocks that it has created in memory for the commands that are planned behind it. */
    void handOn() {
        Call last = session.pipeline.lastWithBlocks;
        if (attempts != null && last != null && last != this && last.attempts != null) {
            attempts.footprint.handOn(last.attempts.lease);
        }
    }

    /**
     * Whether the commands behind this one can be planned only once it has run. That is so if it may change their session
     * or empty their database, and if it may wait for long, since their blocks would stay in memory all that time.
     */
    boolean isBarrier() {
        return large
                || (command != null
                        && switch (command.kind()) {
                            case SESSION -> !command.has(Flag.OPENS_TRANSACTION);
                            case SETTLED -> true;
                            case DATA -> command.keys().any() ? command.has(Flag.BLOCKING) : command.has(Flag.WRITE);
                            case LOCAL -> false;
                        });
    }

    /** Whether it runs a script that must go on in a dry run. */
    boolean runsSlowScript() {
        return script != null && script.slow;
    }

    boolean usesKeyspace() {
        return command != null && command.kind() == Command.Kind.DATA;
    }

    boolean writes() {
        Queued queued = session.queued();
        return command != null
                && (command.mayWrite() || (queued != null && queued.writes() && command.has(Flag.RUNS_TRANSACTION)));
    }

    /** Lets go of its blocks. A call that is woken takes a new lease. */
    private void closeLease() {
        if (attempts != null) {
            attempts.lease.close();
        }
        attempts = null;
        random = null;
        plannedTransaction = null;
    }

    @Override
    public Flow flow() {
        return session.pipeline.flow();
    }

    @Override
    public void fetched() {
        listener.fetched(this);
    }

    @Override
    public void paid() {
        if (session.pipeline.nextToRun() != null) {
            listener.advance(session);
        }
    }

    @Override
    public void released() {
        holds--;
        listener.released(this);
    }
}
