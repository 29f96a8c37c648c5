package org.oblivium.proxy.command;

import org.oblivium.proxy.command.Command.Kind;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.keyspace.Keyspace;

/**
 * Asks for the blocks of the commands behind one that waits.
 *
 * <p>Whether a command waits must not show at the store, since {@code SET} need not wait where {@code INCR} must. So a
 * command that is planned asks for the accesses that it would have paid had it run, at the same moment. A command that
 * cannot be planned is held back in both cases, until those before it have paid.
 */
final class Planner {
    private final Runner runner;
    private final MemoryAdmission memory;

    Planner(Runner runner, MemoryAdmission memory) {
        this.runner = runner;
        this.memory = memory;
    }

    /** Whether the call must wait until the commands before it have paid, as it would have to if they had not run. */
    static boolean heldBack(Call call) {
        Pipeline pipeline = call.session.pipeline;
        return pipeline.paying()
                && call.fetches() == 0
                && call.blockedOn() == null
                && (pipeline.afterBlocking || call.isBarrier());
    }

    /** Whether the connection's next command waits for blocks, and others may be planned behind it. */
    static boolean applies(Pipeline pipeline) {
        Call running = pipeline.nextToRun();
        return running != null
                && running.waitsForBlocks()
                && running.command != null
                && !running.command.has(Flag.BLOCKING);
    }

    /**
     * While the next command takes a further step, those behind it take a second one as their first arrives. It brings
     * their own dependent blocks, and gives their writes a round to ride on.
     */
    void planAgain(Pipeline pipeline, Keyspace keyspace) {
        Call running = pipeline.nextToRun();
        if (running == null || running.fetches() < 2 || keyspace.blocks().changesUpFront()) {
            return;
        }
        for (Call call = pipeline.nextToPlanAgain();
                call != null && (call == running || !call.waitsForBlocks());
                call = pipeline.nextToPlanAgain()) {
            if (call.fetches() == 1) {
                runner.plan(call, keyspace, memory.forPlan());
            }
            pipeline.plannedAgain();
        }
    }

    /** Plans the first command that has not been looked at, unless it turns out to be a barrier because of its size. */
    void plan(Call call, Keyspace keyspace) {
        Pipeline pipeline = call.session.pipeline;
        Command command = call.command;
        if (command != null && command.kind() == Kind.DATA && command.keys().any() && call.history.doubt() == null) {
            runner.plan(call, keyspace, memory.forPlan());
            if (call.large) {
                return;
            }
            pipeline.lastWithBlocks = call.fetches() > 0 ? call : pipeline.lastWithBlocks;
        }
        call.markPlanned();
        pipeline.planned(call);
    }
}
