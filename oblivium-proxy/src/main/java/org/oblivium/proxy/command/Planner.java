package org.oblivium.proxy.command;

import org.oblivium.proxy.command.Command.Kind;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.keyspace.Keyspace;

/**
 * Asks for the blocks of the commands behind one that waits, so that a whole pipeline shares a round.
 *
 * <p>The store must not learn whether a command had to wait, since {@code SET} never waits where {@code INCR} does. So
 * a planned command asks for the same accesses, at the same moment, as it would have paid for if it had run. A command
 * that cannot be planned is held back in both cases, until those before it have paid.
 */
final class Planner {
    private final Runner runner;
    private final MemoryAdmission memory;
    private final RunAhead runAhead;

    Planner(Runner runner, MemoryAdmission memory, RunAhead runAhead) {
        this.runAhead = runAhead;
        this.runner = runner;
        this.memory = memory;
    }

    /**
     * Whether the call must wait until the earlier commands have paid. A call that cannot be planned would have to wait
     * if those commands had needed their blocks, so it also waits when they did not.
     */
    static boolean heldBack(Call call) {
        Pipeline pipeline = call.session.pipeline;
        return pipeline.paying()
                && call.fetches() == 0
                && call.blockedOn() == null
                && (pipeline.afterUnplannable || call.isBarrier());
    }

    /** Whether the connection's next command waits for blocks, and others may be planned behind it. */
    static boolean applies(Pipeline pipeline, Keyspace keyspace) {
        Call running = pipeline.nextToRun();
        return running != null
                && running.waitsForBlocks()
                && !running.exceedsRound(keyspace)
                && running.command != null
                && !running.command.has(Flag.BLOCKING);
    }

    /** Whether the call can be planned before those ahead of it have run. */
    static boolean mayPlan(Call call) {
        Command command = call.command;
        // Inside a transaction, such a command ends the transaction or is refused.
        boolean unqueued = call.session.pipeline.plannedTransaction != null
                && command != null
                && command.has(Flag.NOT_QUEUED)
                && !command.has(Flag.RUNS_TRANSACTION);
        return !call.isBarrier() && !unqueued;
    }

    /**
     * Plans the first command that has not been looked at. One that needs more than a round stays unplanned, as a
     * barrier.
     */
    void plan(Call call, Keyspace keyspace) {
        Pipeline pipeline = call.session.pipeline;
        Command command = call.command;
        Queued transaction = pipeline.plannedTransaction;
        if (command != null && command.has(Flag.OPENS_TRANSACTION)) {
            pipeline.plannedTransaction = new Queued();
        } else if (transaction != null && (command == null || !command.has(Flag.RUNS_TRANSACTION))) {
            transaction.foresee(call);
        } else if (command != null
                && command.kind() == Kind.DATA
                && (command.keys().any() || transaction != null)
                && call.history.doubt() == null) {
            call.plannedTransaction = transaction;
            pipeline.plannedTransaction = null;
            runner.plan(call, keyspace, memory.forPlan());
            if (call.large) {
                return;
            }
            if (call.fetches() > 0) {
                pipeline.lastWithBlocks = call;
                runAhead.add(call);
            }
        } else {
            pipeline.plannedTransaction = null;
        }
        call.markPlanned();
        pipeline.planned(call);
    }
}
