package org.oblivium.proxy.command;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Command.Kind;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.proxy.keyspace.Transaction;
import org.oblivium.proxy.keyspace.internal.Allowance;

/**
 * Decides what becomes of the call at the head of a connection's pipeline: it is refused, it waits, or the {@link Runner}
 * makes an attempt at it.
 *
 * <p>{@link #run} may be called for the same call any number of times. When it returns no reply, it has arranged to be
 * called again: by the call's lease when blocks arrive, by {@link BlockedCalls} when a key changes, by the call's future
 * when another thread is done, or through {@link ParkedSessions}.
 */
final class Dispatcher {
    /** A command that needs more fetches than this locks its keys. Shorter ones lock nothing, and so delay nobody. */
    private static final int MAX_UNLOCKED_FETCHES = 8;

    private final Instance instance;
    private final Availability availability;
    private final MigrationThrottle throttle;
    private final KeyspaceLock lock;
    private final MemoryAdmission memory;
    private final Runner runner;
    private final RunAhead runAhead;
    private final KeyLocks keyLocks;
    private final DryRuns dryRuns;
    private final BlockedCalls blocked;
    private final ParkedSessions parked;
    private final ReplyWriter replies;

    Dispatcher(SchedulerContext context, BlockedCalls blocked, ParkedSessions parked, ReplyWriter replies) {
        instance = context.instance();
        availability = context.availability();
        throttle = context.throttle();
        lock = context.lock();
        memory = context.memory();
        runner = context.runner();
        runAhead = context.runAhead();
        keyLocks = context.keyLocks();
        dryRuns = context.dryRuns();
        this.blocked = blocked;
        this.parked = parked;
        this.replies = replies;
    }

    /** The call's reply, or null if it must wait. */
    @Nullable
    Reply run(Call call) {
        Session session = call.session;
        session.lastActive = instance.now();
        session.lastCommand = call.command == null ? "NULL" : call.command.name();
        if (Planner.heldBack(call)) {
            return null;
        }
        Reply decided = Admission.check(instance, call);
        if (decided != null) {
            return decided;
        }
        Command command = requireNonNull(call.command);
        Kind kind = instance.shared().journals(command, call.words) ? Kind.DATA : command.kind();
        Reply doubt = call.history.doubt();
        if (doubt != null && kind == Kind.DATA) {
            Admission.missed(session, command);
            return doubt;
        }
        if (call.phase() == Call.Phase.DELEGATED) {
            return call.delegatedReply();
        }
        Keyspace keyspace = availability.keyspace();
        Reply outage = availability.outage();
        if (outage != null && (kind == Kind.DATA || (keyspace == null && !command.has(Flag.LOADING)))) {
            Admission.missed(session, command);
            return Admission.refuse(instance, call, outage);
        }
        if (call.blockedOn() != null && session.pipeline.ended()) {
            // The client has left, so an element that the command popped now would be lost.
            session.quit();
            session.setReplyMode(Session.ReplyMode.OFF);
            return Reply.NULL;
        }
        if (call.phase() == Call.Phase.BLOCKED) {
            return null;
        }
        if (instance.clients().paused(call.writes())) {
            memory.leave(call);
            return park(call);
        }
        if (kind == Kind.DATA) {
            return keyspace == null ? park(call) : runOnKeyspace(call, keyspace);
        }
        return kind == Kind.SETTLED && !settled(session) ? park(call) : runLocal(call);
    }

    /** Takes away all that a call holds but its lease, once it has a reply, blocks or is dropped. */
    void release(Call call) {
        dryRuns.cancel(call);
        instance.longScripts().release(call);
        runAhead.remove(call);
        keyLocks.release(call);
        lock.release(call);
        memory.release(call);
    }

    /** Whether the connection's earlier commands have been answered, and the published census includes them. */
    private boolean settled(Session session) {
        return session.pipeline.unanswered().isEmpty()
                && (availability.outage() != null || session.answeredCommit <= replies.commits());
    }

    private @Nullable Reply runLocal(Call call) {
        Allowance allowance = memory.admit(call, false);
        if (allowance == null) {
            return awaitMemory(call);
        }
        Reply reply = runner.runLocal(call, allowance);
        if (allowance.wanted() > 0) {
            return ranOutOfMemory(call, allowance);
        }
        memory.leave(call);
        if (reply instanceof Reply.Pending pending) {
            call.delegate(pending.reply());
            return null;
        }
        return reply;
    }

    private @Nullable Reply runOnKeyspace(Call call, Keyspace keyspace) {
        if (call.waitsForBlocks()) {
            return null;
        }
        if (call.script != null && call.script.killed) {
            return Reply.error("ERR Script killed by user with SCRIPT KILL... It changed nothing.");
        }
        if (lock.shutsOut(call) || !mayBegin(call, keyspace)) {
            return park(call);
        }
        boolean urgent = lock.holder() == call;
        boolean dry = dryRuns.wanted(call, keyspace);
        if (!urgent && (keyLocks.stillWaits(call) || (dry && !dryRuns.hasPlaceFor(call)))) {
            memory.stopExceeding(call);
            Call holder = keyLocks.awaited(call);
            Reply busy = holder == null ? null : instance.longScripts().refusalBehind(holder);
            if (busy != null) {
                Admission.missed(call.session, requireNonNull(call.command));
            }
            return busy == null ? park(call) : Admission.refuse(instance, call, busy);
        }
        if (dry && dryRuns.hasPlaceFor(call)) {
            if (!mayAddAccesses(call, keyspace)) {
                return park(call);
            }
            runAhead.remove(call);
            boolean suspended = dryRuns.advance(call, keyspace);
            if (call.runsSlowScript()) {
                instance.longScripts().markBusy(call);
            }
            if (call.waitsForBlocks()) {
                return null;
            } else if (suspended) {
                // Its slice is over. The commit brings it back once the sockets have had their turn.
                MemoryAdmission.requestCommit(keyspace);
                return park(call);
            }
        }
        Allowance allowance = memory.admit(call, urgent);
        return allowance == null ? awaitMemory(call) : attempt(call, keyspace, allowance);
    }

    private @Nullable Reply attempt(Call call, Keyspace keyspace, Allowance allowance) {
        Runner.Result result = runner.run(call, keyspace, allowance, new Permissions(call, keyspace));
        call.session.pipeline.planned(call);
        if (allowance.wanted() > 0) {
            MemoryAdmission.requestCommit(keyspace);
            return ranOutOfMemory(call, allowance);
        }
        memory.fitted(call);
        if (result.outcome() == Runner.Outcome.NEEDS_FETCH) {
            fetch(call, keyspace, result.attempt());
        }
        Reply reply = result.reply();
        if (reply instanceof Reply.Blocked block) {
            release(call);
            blocked.block(call, block);
            replies.collectMessages();
            return run(call);
        }
        return reply != null || call.waitsForBlocks() ? reply : park(call);
    }

    /** A first fetch is made at once, and so is that of a woken call, which everyone waits for. */
    private void fetch(Call call, Keyspace keyspace, Transaction attempt) {
        call.faulted(instance.now());
        if (call.runsSlowScript()) {
            MemoryAdmission.requestCommit(keyspace);
        }
        if (call.fetches() >= MAX_UNLOCKED_FETCHES) {
            keyLocks.lock(call, attempt, 0);
        }
        if (call.wokenBy() != null) {
            attempt.plan();
        } else if (call.fetches() == 0) {
            attempt.plan();
            runAhead.add(call);
        } else {
            runAhead.fetchLater(call, attempt);
            MemoryAdmission.requestCommit(keyspace);
        }
    }

    private final class Permissions implements Runner.Permissions {
        private final Call call;
        private final Keyspace keyspace;

        Permissions(Call call, Keyspace keyspace) {
            this.call = call;
            this.keyspace = keyspace;
        }

        @Override
        public boolean mayGrow(Transaction attempt) {
            call.large |= attempt.bill() > keyspace.blocks().roundAccesses();
            return mayAddAccesses(call, keyspace);
        }

        @Override
        public boolean mustWaitForKeys(Transaction attempt) {
            return lock.holder() != call && keyLocks.mustWait(call, attempt);
        }
    }

    /** A call that already has a lease or the lock always goes on, since finishing it frees what it holds. */
    private boolean mayBegin(Call call, Keyspace keyspace) {
        if (call.large && call.fetches() == 0) {
            // Its attempts are costly, so it makes no other until it could ask for its blocks.
            return mayAddAccesses(call, keyspace);
        }
        return call.lease() != null
                || lock.holder() == call
                || (!throttle.holdsBack(call.session.pipeline, keyspace) && mayAddAccesses(call, keyspace));
    }

    /** Whether the call may ask for more accesses. */
    private boolean mayAddAccesses(Call call, Keyspace keyspace) {
        return lock.holder() == call || memory.hasRoomForAccesses(call, keyspace) || mayTakeLock(call, keyspace);
    }

    /**
     * If the accesses have reached their bound and none is on its way, then the calls that hold them all wait for each other.
     * This call then takes the lock, which lets it exceed the bound and pass locked keys.
     */
    private boolean mayTakeLock(Call call, Keyspace keyspace) {
        if (!memory.hasRoomForAccesses(call, keyspace)
                && lock.isFree()
                && keyspace.blocks().idle()) {
            lock.claim(call);
        }
        return lock.holder() == call;
    }

    private @Nullable Reply ranOutOfMemory(Call call, Allowance spent) {
        Reply refusal = memory.ranOut(call, spent);
        if (refusal == null) {
            return awaitMemory(call);
        }
        Admission.missed(call.session, requireNonNull(call.command));
        return refusal;
    }

    private @Nullable Reply awaitMemory(Call call) {
        parked.addUntilMemoryIsFreed(call.session);
        return null;
    }

    private @Nullable Reply park(Call call) {
        memory.stepAside(call);
        parked.add(call.session);
        return null;
    }
}
