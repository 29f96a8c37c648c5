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

    Planner(Runner runner, MemoryAdmission memory) {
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
     * Plans the waiting commands a second time, once the command at the head has begun a second fetch and their own
     * first blocks have arrived. That asks for their dependent blocks, and gives their writes a round to be part of.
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

    /**
     * Plans the first command that has not been looked at. One that needs more than a round stays unplanned, as a
     * barrier.
     */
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
