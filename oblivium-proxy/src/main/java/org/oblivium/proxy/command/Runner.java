package org.oblivium.proxy.command;

import static java.util.Objects.requireNonNull;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.keyspace.Fault;
import org.oblivium.proxy.keyspace.Footprint;
import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.proxy.keyspace.Overrun;
import org.oblivium.proxy.keyspace.Refusal;
import org.oblivium.proxy.keyspace.Transaction;
import org.oblivium.round.Lease;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes single attempts at commands.
 *
 * <p>There is no separate planner for each command: a plan is an attempt that is rolled back, and that asks for the
 * blocks which it touched. A real attempt that finds a block missing ends the same way.
 */
final class Runner {
    private static final Logger LOG = LoggerFactory.getLogger(Runner.class);
    private static final int EXPIRED_PER_TICK = 20_000;

    private final Instance instance;

    Runner(Instance instance) {
        this.instance = instance;
    }

    /** Asks for the blocks that the call would touch if it ran now. */
    void plan(Call call, Keyspace keyspace) {
        if (instance.users().check(call.session, requireNonNull(call.command), call.words) != null) {
            return;
        }
        Transaction transaction = begin(keyspace, call.footprint(keyspace));
        attempt(call, transaction);
        transaction.plan();
    }

    /**
     * Runs the call, and returns its reply, or null if it must be tried again.
     *
     * @param mayGrow is asked if the call needs more accesses than it has had
     */
    @Nullable
    Reply run(Call call, Keyspace keyspace, BooleanSupplier mayGrow) {
        Transaction transaction = begin(keyspace, call.footprint(keyspace));
        Reply reply = attempt(call, transaction);
        if ((reply == null || transaction.owes()) && !mayGrow.getAsBoolean()) {
            transaction.abandon();
            return null;
        }
        if (reply == null) {
            call.faults++;
            transaction.plan();
            return null;
        }
        if (reply instanceof Reply.Blocked && call.block != null) {
            // A waiter that woke for nothing must not wake the others, or itself.
            transaction.rollBackTo(0);
        }
        commit(transaction);
        return reply;
    }

    /** Runs a command that needs no keyspace. */
    Reply runLocal(Call call) {
        try {
            return new Invocation(instance, call, null).run();
        } catch (Refusal refusal) {
            return Reply.error(refusal);
        } catch (RuntimeException bug) {
            return report(call, bug);
        }
    }

    /** Removes keys that are past their time. That touches no block, so the store sees nothing of it. */
    void expire(Keyspace keyspace) {
        if (keyspace.hasExpired(instance.now())) {
            Lease lease = keyspace.blocks().lease(Lease.Owner.whenReleased(() -> {}));
            Transaction transaction = begin(keyspace, new Footprint(lease, false));
            transaction.expire(EXPIRED_PER_TICK);
            commit(transaction);
            lease.close();
        }
    }

    private Transaction begin(Keyspace keyspace, Footprint footprint) {
        return keyspace.begin(footprint, instance.now(), instance.eviction());
    }

    private void commit(Transaction transaction) {
        transaction.commit();
        instance.statistics().removed(transaction.expiredKeys(), transaction.evictedKeys());
    }

    private @Nullable Reply attempt(Call call, Transaction transaction) {
        long start = System.nanoTime();
        if (call.chance != null) {
            call.chance.rewind();
        }
        try {
            return new Invocation(instance, call, transaction).run();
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
            call.busyNanos += System.nanoTime() - start;
        }
    }

    /** Logs where it happened and not the message, which might quote a key or a value. */
    private static Reply report(Call call, RuntimeException bug) {
        RuntimeException silent = new RuntimeException(bug.getClass().getName());
        silent.setStackTrace(bug.getStackTrace());
        LOG.error("internal error in {}", requireNonNull(call.command).name(), silent);
        return Errors.INTERNAL;
    }
}
