package org.oblivium.proxy.command;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Command.Kind;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.keyspace.Keyspace;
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
    private final Instance instance;
    private final Availability availability;
    private final MigrationThrottle throttle;
    private final KeyspaceLock lock;
    private final MemoryAdmission memory;
    private final Runner runner;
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
        if (lock.shutsOut(call) || !mayBegin(call, keyspace)) {
            return park(call);
        }
        Allowance allowance = memory.admit(call, lock.holder() == call);
        if (allowance == null) {
            return awaitMemory(call);
        }
        Reply reply = runner.run(call, keyspace, allowance, () -> mayAddAccesses(call, keyspace));
        call.session.pipeline.planned(call);
        if (allowance.wanted() > 0) {
            MemoryAdmission.requestCommit(keyspace);
            return ranOutOfMemory(call, allowance);
        }
        memory.fitted(call);
        if (reply instanceof Reply.Blocked block) {
            blocked.block(call, block);
            replies.collectMessages();
            return run(call);
        }
        if (reply == null) {
            lock.claimIfLong(call);
        }
        return reply != null || call.waitsForBlocks() ? reply : park(call);
    }

    /** A call that already has a lease or the lock always goes on, since finishing it frees what it holds. */
    private boolean mayBegin(Call call, Keyspace keyspace) {
        return call.lease() != null
                || lock.holder() == call
                || (!throttle.holdsBack(call.session.pipeline, keyspace) && mayAddAccesses(call, keyspace));
    }

    /**
     * Whether the call may ask for more accesses. If their bound has been reached and none is on its way, then the calls
     * that hold them all wait for each other. This call then takes the lock, which lets it exceed the bound.
     */
    private boolean mayAddAccesses(Call call, Keyspace keyspace) {
        if (memory.accessesFull(keyspace) && lock.isFree() && keyspace.blocks().idle()) {
            lock.claim(call);
        }
        return !memory.accessesFull(keyspace) || lock.holder() == call;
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
        parked.add(call.session);
        return null;
    }
}
