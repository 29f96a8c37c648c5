package org.oblivium.proxy.command;

import static java.util.Objects.requireNonNull;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.internal.Category;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.command.internal.HeapBytes;
import org.oblivium.proxy.keyspace.Fault;
import org.oblivium.proxy.keyspace.Footprint;
import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.proxy.keyspace.Overrun;
import org.oblivium.proxy.keyspace.Refusal;
import org.oblivium.proxy.keyspace.Transaction;
import org.oblivium.proxy.keyspace.internal.Allowance;
import org.oblivium.round.Lease;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes single attempts at commands.
 *
 * <p>Commands need no planning code of their own. A plan is an ordinary attempt that is rolled back, and that then asks
 * for the blocks which it touched. That request is called a <i>fetch</i>. A real attempt that finds a block missing
 * ends in a fetch too.
 */
final class Runner {
    private static final Logger LOG = LoggerFactory.getLogger(Runner.class);
    private static final int EXPIRED_PER_TICK = 20_000;

    /**
     * A relayed reply exists three times: as an object, as a receipt in the journal, and as bytes for the client's
     * node.
     */
    private static final int RELAYED_COPIES = 3;

    private final Instance instance;

    Runner(Instance instance) {
        this.instance = instance;
    }

    /** Asks for the blocks that the call would touch if it ran now. */
    void plan(Call call, Keyspace keyspace, Allowance allowance) {
        if (instance.users().check(call.session, requireNonNull(call.command), call.words) != null) {
            return;
        }
        Transaction transaction = begin(keyspace, call.footprint(keyspace), allowance);
        attempt(call, transaction);
        if (foundLarge(call, transaction, keyspace)) {
            putOff(call, transaction);
        } else {
            transaction.plan();
        }
    }

    /**
     * Runs the call, and returns its reply, or null if it must be tried again or has run out of memory.
     *
     * @param mayGrow is asked if the call needs more accesses than it has had
     */
    @Nullable
    Reply run(Call call, Keyspace keyspace, Allowance allowance, BooleanSupplier mayGrow) {
        Footprint footprint = call.footprint(keyspace);
        Transaction transaction = begin(keyspace, footprint, allowance);
        Reply reply = attempt(call, transaction);
        if (allowance.wanted() > 0) {
            return null;
        }
        if (call.session.pipeline.paying() && call.wokenBy() == null && foundLarge(call, transaction, keyspace)) {
            putOff(call, transaction);
            return null;
        }
        if ((reply == null || transaction.owes()) && !mayGrow.getAsBoolean()) {
            transaction.abandon();
            return null;
        }
        if (reply == null || (transaction.owes() && mustFetchFirst(call, footprint, keyspace))) {
            call.faulted();
            transaction.plan();
            return null;
        }
        if (reply instanceof Reply.Blocked && call.blockedOn() != null) {
            // A woken command that blocks again must leave no events behind, or it would wake the other waiters and
            // itself.
            transaction.rollBackTo(0);
        }
        call.heldBytes = allowance.held() + transaction.promisedBytes();
        payAndApply(call, transaction, keyspace);
        return reply;
    }

    /**
     * Whether a command that could finish now, and pay afterwards, must fetch its blocks first. A command of the same
     * shape that reads those blocks could not finish yet, and the store would see the difference in the accesses of
     * this command and of those behind it.
     */
    private static boolean mustFetchFirst(Call call, Footprint footprint, Keyspace keyspace) {
        if (call.wokenBy() != null) {
            return false;
        }
        if (!keyspace.blocks().changesUpFront()) {
            return footprint.fetches() >= 2 && footprint.incomplete();
        }
        // Under a scheme that takes its changes up front, a fetch costs accesses of its own. A read in a script, in a
        // transaction or through a relay always needs a fetch, so a write there must make one too.
        Command command = requireNonNull(call.command);
        return command.traits().in(Category.SCRIPTING)
                || command.has(Flag.RUNS_TRANSACTION)
                || (footprint.fetches() == 0 && call.session.connection.relayed());
    }

    /**
     * Applies the attempt. A command that finishes where another of its shape would need a second fetch pays for that
     * fetch, and so do the commands behind it. {@link Planner} says why.
     */
    private void payAndApply(Call call, Transaction transaction, Keyspace keyspace) {
        Pipeline pipeline = call.session.pipeline;
        Lease lease = requireNonNull(call.lease());
        if (call.fetches() == 1
                && (transaction.owes() || pipeline.payingSecondFetch())
                && !keyspace.blocks().changesUpFront()) {
            lease.forfeit();
            pipeline.lastSecondFetch = lease;
        }
        apply(transaction);
        pipeline.lastUnpaid = lease.waiting() ? lease : pipeline.lastUnpaid;
        call.handOn();
    }

    /**
     * Whether the command needs more accesses than one round holds. Such a command is never planned: its writes would
     * miss the rounds that fetched their blocks and pay again, while reads would not, and the store would see that.
     */
    private static boolean foundLarge(Call call, Transaction transaction, Keyspace keyspace) {
        return call.fetches() == 0 && transaction.bill() > keyspace.blocks().roundAccesses();
    }

    private static void putOff(Call call, Transaction transaction) {
        transaction.abandon();
        call.large = true;
    }

    /** Runs a command that needs no keyspace. It cannot be undone, so it must charge its memory before any effect. */
    Reply runLocal(Call call, Allowance allowance) {
        Reply reply = invokeLocal(call, allowance);
        call.heldBytes = HeapBytes.of(reply);
        return reply;
    }

    private Reply invokeLocal(Call call, Allowance allowance) {
        call.beginLocalAttempt(allowance);
        try {
            return new Invocation(instance, call, null).run();
        } catch (Refusal | Overrun refusal) {
            return Reply.error(refusal);
        } catch (RuntimeException bug) {
            return report(call, bug);
        }
    }

    /** Removes expired keys. That touches no block, so the store sees nothing of it. */
    void expire(Keyspace keyspace) {
        if (keyspace.hasExpired(instance.now())) {
            Lease lease = keyspace.blocks().lease(Lease.Owner.whenReleased(() -> {}));
            Transaction transaction = begin(keyspace, new Footprint(lease, false), Allowance.unlimited());
            transaction.expire(EXPIRED_PER_TICK);
            apply(transaction);
            lease.close();
        }
    }

    private Transaction begin(Keyspace keyspace, Footprint footprint, Allowance allowance) {
        return keyspace.begin(footprint, instance.now(), instance.eviction(), allowance);
    }

    private void apply(Transaction transaction) {
        transaction.apply();
        instance.statistics().removed(transaction.expiredKeys(), transaction.evictedKeys());
    }

    private @Nullable Reply attempt(Call call, Transaction transaction) {
        long start = System.nanoTime();
        call.beginAttempt(transaction.allowance());
        try {
            Reply reply = new Invocation(instance, call, transaction).run();
            charge(call, reply, transaction.allowance());
            return reply;
        } catch (Fault fault) {
            return null;
        } catch (Refusal refusal) {
            transaction.rollBackTo(0);
            return Reply.error(refusal);
        } catch (Overrun overrun) {
            transaction.abandon();
            return Reply.error(overrun);
        } catch (RuntimeException bug) {
            transaction.rollBackTo(0);
            return report(call, bug);
        } finally {
            if (transaction.allowance().wanted() > 0) {
                // A script may have turned the overrun into an error of its own, or into a fault.
                transaction.abandon();
            }
            call.busyNanos += System.nanoTime() - start;
        }
    }

    private void charge(Call call, Reply reply, Allowance allowance) {
        allowance.releaseTo(0);
        allowance.hold(HeapBytes.of(reply) * (call.session.connection.relayed() ? RELAYED_COPIES : 1));
        if (reply instanceof Reply.Blocked block
                && call.blockedOn() == null
                && !call.session.memory.mayKeep(HeapBytes.ofNames(block.keys()))) {
            throw new Overrun(instance.budget().refusal("blocked clients hold too much memory"));
        }
    }

    /** Logs the exception's type and stack trace, but not its message, which might quote a key or a value. */
    private static Reply report(Call call, RuntimeException bug) {
        RuntimeException silent = new RuntimeException(bug.getClass().getName());
        silent.setStackTrace(bug.getStackTrace());
        LOG.error("internal error in {}", requireNonNull(call.command).name(), silent);
        return Errors.INTERNAL;
    }
}
