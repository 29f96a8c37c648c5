package org.oblivium.proxy.command;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.proxy.keyspace.Transaction;
import org.oblivium.proxy.keyspace.internal.Allowance;

/**
 * Makes the second and later fetches of all waiting calls, so that their chains of fetches share rounds.
 *
 * <p>Before each commit it tries the calls whose blocks have arrived in one {@linkplain Keyspace#draft draft}, in the
 * order of their first fetches. Each sees the effects of those before it, as far as they got. Twenty pops from one list
 * thus ask for twenty different elements, whichever connections they come from. Every call still makes the fetches that
 * it would make alone, one in each round.
 */
final class RunAhead {
    /** After this many fetches a call goes on only in its own turn, since each pass repeats all of its work. */
    private static final int MAX_FETCHES = 16;

    /** A call is tried in at most this many passes that do not end in a fetch. */
    private static final int MAX_IDLE_PASSES = 32;

    /** A pass repeats this many calls that are not due, or as many as are due. */
    private static final int MIN_REPEATS = 64;

    private final Runner runner;
    private final MemoryAdmission memory;

    /** The calls that have made a fetch and have not run. */
    private final Set<Call> waiting = new LinkedHashSet<>();

    /** Those whose blocks have arrived since they were last tried. */
    private final Set<Call> due = new HashSet<>();

    /** For each call that could not finish in its turn, that attempt. It is fetched if the draft leads to no fetch. */
    private final Map<Call, Transaction> failed = new HashMap<>();

    /** The accesses of those attempts, which no lease holds yet. */
    private long deferredAccesses;

    RunAhead(Runner runner, MemoryAdmission memory) {
        this.runner = runner;
        this.memory = memory;
    }

    /** Takes in a call that has made its first fetch. */
    void add(Call call) {
        waiting.add(call);
    }

    void remove(Call call) {
        if (waiting.remove(call) && !due.isEmpty()) {
            due.remove(call);
            failed.remove(call);
        }
    }

    /** Notes that a call's blocks have arrived, and that it has not run. */
    void arrived(Call call) {
        if (waiting.contains(call)) {
            due.add(call);
        }
    }

    /**
     * Leaves the fetch of an attempt that has been undone to the next pass. The memory budget sees a fetch only once it is
     * made, so past a quarter of the bound on accesses it is made at once.
     */
    void fetchLater(Call call, Transaction attempt) {
        waiting.add(call);
        if (deferredAccesses + attempt.bill() > memory.maxAccesses() / 4) {
            attempt.plan();
            return;
        }
        deferredAccesses += attempt.bill();
        due.add(call);
        failed.put(call, attempt);
        call.setFetchDue(true);
    }

    void pass(Keyspace keyspace) {
        deferredAccesses = 0;
        if (due.isEmpty()) {
            return;
        }
        List<Call> calls = choose(keyspace);
        // A lone call would only repeat the attempt that it has just made.
        boolean drafting = calls.size() > 1 || failed.isEmpty();
        Keyspace draft = drafting ? keyspace.draft() : keyspace;
        long room = memory.forPlan().room();
        for (Call call : calls) {
            Transaction attempt = failed.remove(call);
            int fetches = call.fetches();
            boolean settled = true;
            if (drafting && worthTrying(call, keyspace)) {
                Allowance allowance = new Allowance(room);
                boolean mayFetch = attempt != null || (!call.waitsForBlocks() && !memory.accessesFull(keyspace));
                settled = runner.planAhead(call, draft, allowance, mayFetch);
                room = Math.max(0, room - allowance.total());
                call.idlePasses += call.fetches() == fetches ? 1 : 0;
            }
            if (attempt != null && call.fetches() == fetches) {
                attempt.plan();
            }
            call.setFetchDue(false);
            if (settled || call.waitsForBlocks()) {
                due.remove(call);
            }
        }
    }

    /**
     * The calls that are due, and a bounded number of others. Writers ahead of them are repeated for their effects. Calls
     * that were ready are checked again, since an earlier call may have turned out otherwise than it was planned.
     */
    private List<Call> choose(Keyspace keyspace) {
        List<Call> calls = new ArrayList<>();
        int dueLeft = due.size();
        int repeats = Math.max(MIN_REPEATS, dueLeft);
        for (Call call : waiting) {
            if (due.contains(call)) {
                calls.add(call);
                dueLeft--;
            } else if (dueLeft == 0 && (repeats == 0 || call.waitsForBlocks())) {
                break;
            } else if (repeats > 0 && worthTrying(call, keyspace) && (mayWrite(call) || !call.waitsForBlocks())) {
                calls.add(call);
                repeats--;
            }
        }
        return calls;
    }

    private static boolean worthTrying(Call call, Keyspace keyspace) {
        return call.fetches() < MAX_FETCHES && call.idlePasses < MAX_IDLE_PASSES && !call.exceedsRound(keyspace);
    }

    private static boolean mayWrite(Call call) {
        return call.command != null && (call.command.mayWrite() || call.command.has(Flag.RUNS_TRANSACTION));
    }
}
