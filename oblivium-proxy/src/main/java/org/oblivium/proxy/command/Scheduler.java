package org.oblivium.proxy.command;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Command.Kind;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.internal.MemoryBudget;
import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.proxy.keyspace.Refusal;
import org.oblivium.proxy.keyspace.internal.Allowance;
import org.oblivium.proxy.text.Text;
import org.oblivium.round.BlockService;

/**
 * Decides when each command runs.
 *
 * <p>Commands run one at a time, and in each connection's order. One that needs no old contents, such as {@code SET}
 * or {@code GET} with its promised reply, runs on arrival. One that must wait for a block holds up its connection, and
 * the commands behind it are planned so that all their blocks share a round.
 *
 * <p>In three cases one command gets the keyspace to itself until it has run: it keeps finding new blocks missing; the
 * accesses under way have reached their bound and the commands that hold them all need more; or it has just been woken,
 * and nobody may take what it waited for.
 */
public final class Scheduler implements BlockService.Observer {
    private static final int MAX_UNANSWERED = 16_384;
    private static final long MAX_WAITING_BYTES = 4 << 20;

    public static final String LOADING = "LOADING Redis is loading the dataset in memory";

    private final Instance instance;
    private final Runner runner;
    private final ReplyWriter outlet;

    private final MemoryBudget budget;
    private final MemoryAdmission admission;
    private final Planner planner;
    private final KeyspaceLock exclusive = new KeyspaceLock();
    private final Runnable retry = this::proceed;
    private final Set<Session> parked = new LinkedHashSet<>();
    private @Nullable Keyspace keyspace;
    private @Nullable Reply outage = Reply.error(LOADING);

    /** The keyspace, while a migration has it to itself and commands wait. */
    private @Nullable Keyspace frozen;

    private Runnable beforeCommit = () -> {};
    private long ration = Long.MAX_VALUE;
    private Keyspace.Census committing = Keyspace.Census.EMPTY;

    /** A fault of the program that may have left a command half done. Nothing is committed after one. */
    private @Nullable Throwable defect;

    private long publishedCommits;

    /** {@code pipelineBytes} bounds the memory of the accesses under way. */
    public Scheduler(Instance instance, long pipelineBytes) {
        this.instance = instance;

        runner = new Runner(instance);
        budget = instance.budget();
        admission = new MemoryAdmission(budget, pipelineBytes);
        planner = new Planner(runner, admission);
        outlet = new ReplyWriter(instance);
    }

    /** Starts serving, or starts again after {@link #detach}. */
    public void attach(Keyspace opened) {
        attach(opened, () -> {});
    }

    /** The same, with something to run just before each commit. */
    public void attach(Keyspace opened, Runnable newBeforeCommit) {
        keyspace = opened;
        frozen = null;
        ration = Long.MAX_VALUE;
        beforeCommit = newBeforeCommit;
        outage = null;
        admission.use(opened);
        opened.blocks().observe(this);
        opened.serve(instance.notifications(), instance.random());
        instance.publish(opened.census());
        instance.setOutage(null);
        proceed();
    }

    /** Gives up a keyspace whose state can no longer be committed. The error starts with its code. */
    public void detach(String error) {
        interrupt(error);
        instance.watches().changedAll(key -> true);
        admission.use(null);
        keyspace = null;
        frozen = null;
        beforeCommit = () -> {};
    }

    public MemoryBudget budget() {
        return budget;
    }

    /** Fails every command that waits for the keyspace, and all that follow until {@link #resume}. */
    public void interrupt(String error) {
        outage = Reply.error(error);
        Reply unknown = Reply.error(error + "; the outcome of this command is unknown");
        for (Session session : instance.clients().all()) {
            outlet.fail(session, unknown);
            advance(session);
        }
        flush();
    }

    public void resume() {
        outage = keyspace == null && frozen == null ? outage : null;
    }

    /** Whether every command that has begun has had its reply, and every message has left. Blocked ones do not count. */
    public boolean quiet() {
        return exclusive.isFree()
                && !outlet.holdsMessages()
                && instance.clients().all().stream()
                        .allMatch(
                                session -> session.pipeline.unanswered().isEmpty() && !session.pipeline.holdsBlocks());
    }

    /** Makes new commands wait whenever the block service's total of accesses has reached this. */
    public void ration(long totalAccesses) {
        ration = totalAccesses;
        proceed();
    }

    /** Makes new commands wait. Once none is under way, it stops using the keyspace altogether, and returns true. */
    public boolean freeze() {
        ration = 0;
        if (keyspace != null && quiet() && !keyspace.wiping()) {
            frozen = keyspace;
            keyspace = null;
        }
        return frozen != null;
    }

    /** Undoes {@link #ration} and {@link #freeze}. */
    public void release(Keyspace held) {
        if (frozen == held) {
            keyspace = held;
            frozen = null;
        }
        ration(Long.MAX_VALUE);
    }

    /** Runs one of a leader's {@link SharedChanges} here. */
    public void obey(byte[][] words) {
        Session nobody = new Session(0, new NullConnection(), instance.now(), true, budget);
        Command command = instance.commands().find(words);
        if (keyspace != null) {
            return;
        }
        if (command == null) {
            instance.shared().takeUsers(instance.users(), words);
        } else {
            runner.runLocal(new Call(this, nobody, command, words), Allowance.unlimited());
        }
    }

    /** Forgets a session at once, with the commands that have not run. */
    public void drop(Session session) {
        for (Call call : session.pipeline.abandon()) {
            exclusive.release(call);
            admission.leave(call);
            instance.waiters().remove(call);
            call.retire();
        }
        parked.remove(session);
        instance.forget(session);
    }

    public void submit(Session session, byte[][] words) {
        submit(session, words, Duration.ZERO, null);
    }

    /**
     * The same for a command that may have been sent to another leader first.
     *
     * @param doubt the reply in place of using the keyspace, if it cannot be told whether the command has run
     */
    public void submit(Session session, byte[][] words, Duration waited, @Nullable Reply doubt) {
        Command command;
        try {
            command = instance.commands().resolve(words);
        } catch (Refusal refusal) {
            reject(session, words, Reply.error(refusal));
            return;
        }
        if (session.connection.relayed() && !admission.takes(words)) {
            Admission.missed(new Call(this, session, command, words));
            reject(
                    session,
                    words,
                    doubt != null
                            ? doubt
                            : Reply.error(budget.refusal("too many large commands are arriving at once; try again")));
            return;
        }
        Call call = new Call(this, session, command, words);
        call.waitedMillis = waited.toMillis();
        call.doubt = doubt;
        enqueue(call);
    }

    /** Answers with an error in its turn, in place of a command. */
    public void reject(Session session, Reply error) {
        reject(session, Call.NO_WORDS, error);
    }

    /** No more commands will come. Those that have arrived still run, as in Redis, and then the connection closes. */
    public void end(Session session) {
        session.pipeline.end();
        advance(session);
        flush();
    }

    /** Sends the replies that have been added since the last call. */
    public void flush() {
        outlet.flush();
    }

    /** Does what is due by the clock. Call it about ten times a second. */
    public void tick() {
        checkSound();
        if (keyspace != null
                && outage == null
                && exclusive.isFree()
                && !instance.clients().paused(true)) {
            runner.expire(keyspace);
            outlet.collectMessages(this);
        }
        instance.waiters().timeOut(instance.now());
        if (!instance.host().sharded()) {
            instance.clients().closeIdle();
        }
        budget.measure();
        admission.fit(keyspace);
        if (keyspace != null && outage == null && admission.anyWaiting()) {
            requestCommit(keyspace);
        }
        instance.setOutage(outage);
        proceed();
    }

    /** Takes the sweep that zeroes free blocks on by at most this many. It returns the count of whole sweeps, if there is a keyspace. */
    public OptionalInt wipe(int maxBlocks) {
        if (keyspace == null) {
            return OptionalInt.empty();
        }
        if (outage == null && keyspace.blocks().totalAccesses() < ration) {
            keyspace.wipe((int)
                    Math.min(Math.min(maxBlocks, keyspace.blocks().roundAccesses()), admission.maxAccesses() / 2 + 1));
        }
        return OptionalInt.of(keyspace.wipeSweeps());
    }

    @Override
    public void committing() {
        checkSound();
        retryParked();
        beforeCommit.run();
        outlet.committing();
        committing = keyspace == null ? committing : keyspace.census();
    }

    @Override
    public void committed() {
        instance.publish(committing);
        publishedCommits++;
        budget.committed();
        admission.fit(keyspace);
        outlet.committed();
        proceed();
    }

    private void reject(Session session, byte[][] words, Reply error) {
        Call call = new Call(this, session, null, words);
        call.reply = error;
        enqueue(call);
    }

    private void enqueue(Call call) {
        if (!call.session.pipeline.ended()) {
            call.session.pipeline.add(call);
            advance(call.session);
        }
    }

    void released(Call call) {
        call.holds--;
        call.session.answeredCommit = call.command == null ? call.session.answeredCommit : publishedCommits + 1;
        advance(call.session);
    }

    /** Takes a connection as far as it can go now. */
    void advance(Session session) {
        try {
            runAndAnswer(session);
        } catch (RuntimeException | Error e) {
            defect = e;
            throw e;
        }
    }

    private void runAndAnswer(Session session) {
        Pipeline pipeline = session.pipeline;
        outlet.answer(session);
        for (Call call = pipeline.nextToRun(); call != null; call = pipeline.nextToRun()) {
            Reply reply = run(call);
            if (reply != null) {
                finish(call, reply);
            }
            wakeWaiters();
            if (reply == null) {
                break;
            }
        }
        plan(session);
        session.memory.recount();
        session.connection.pause(
                pipeline.size() >= MAX_UNANSWERED || pipeline.waitingBytes() > (full() ? 0 : MAX_WAITING_BYTES));
        if (pipeline.ended() && pipeline.size() == 0) {
            session.connection.finish();
            instance.forget(session);
        }
    }

    private void finish(Call call, Reply reply) {
        Session session = call.session;
        exclusive.release(call);
        admission.leave(call);
        session.memory.blockedBytes = 0;
        session.memory.replyBytes += call.heldBytes;
        if (call.block != null) {
            instance.waiters().remove(call);
        }
        boolean wrote = call.lease != null && (instance.shared().takeJournaled() || call.writes());
        if (session.queued() != null && call.command != null && call.command.has(Flag.RUNS_TRANSACTION)) {
            session.setQueued(null);
            instance.watches().unwatch(session);
        }
        instance.slowLog().record(call, session.lastActive);
        call.reply = reply;
        call.protocol = session.takeTurnToReply(reply) ? session.protocol() : 0;
        if (session.connection.relayed()) {
            session.connection.ran(reply, call.protocol, wrote);
        }
        call.retire();
        call.holds = outage == null ? call.holds : 0;
        session.pipeline.ran(call);
        outlet.collectMessages(this);
        outlet.answer(session);
    }

    /** The call's reply, or null if it has yet to run. */
    private @Nullable Reply run(Call call) {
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
        if (call.doubt != null && kind == Kind.DATA) {
            Admission.missed(call);
            return call.doubt;
        }
        if (call.pending != null) {
            return call.pending.getNow(null);
        }
        if (outage != null && (kind == Kind.DATA || (keyspace == null && !command.has(Flag.LOADING)))) {
            Admission.missed(call);
            return Admission.refuse(instance, call, outage);
        }
        if (call.block != null && session.pipeline.ended()) {
            // Whatever it popped would go to a client that has left.
            session.quit();
            session.setReplyMode(Session.ReplyMode.OFF);
            return Reply.NULL;
        }
        if (call.asleep) {
            return null;
        }
        if (instance.clients().paused(call.writes())) {
            admission.leave(call);
            return park(session);
        }
        if (kind == Kind.DATA) {
            return keyspace == null ? park(session) : runOnKeyspace(call, keyspace);
        }
        return command.kind() == Kind.SETTLED && !settled(session) ? park(session) : runLocal(call);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A fault in advancing is kept as the defect.
    private @Nullable Reply runLocal(Call call) {
        Allowance allowance = admission.admit(call, false);
        if (allowance == null) {
            return awaitMemory(call);
        }
        Reply reply = runner.runLocal(call, allowance);
        if (allowance.wanted() > 0) {
            return ranOut(call, allowance);
        }
        admission.leave(call);
        if (!(reply instanceof Reply.Pending pending)) {
            return reply;
        }
        call.pending = pending.reply();
        pending.reply().thenRun(() -> {
            advance(call.session);
            flush();
        });
        return null;
    }

    /** A connection that already holds blocks goes on, or they would be held until the ration grows. */
    private boolean rationed(Pipeline pipeline, Keyspace open) {
        return open.blocks().totalAccesses() >= ration && !pipeline.holdsBlocks();
    }

    /** Whether the connection's earlier commands have been answered, and the census includes them. */
    private boolean settled(Session session) {
        return session.pipeline.unanswered().isEmpty()
                && (outage != null || session.answeredCommit <= publishedCommits);
    }

    private @Nullable Reply runOnKeyspace(Call call, Keyspace open) {
        if (call.waitsForBlocks()) {
            return null;
        }
        if (exclusive.shutsOut(call)
                || (call.lease == null
                        && exclusive.holder() != call
                        && (rationed(call.session.pipeline, open) || !mayGrow(call)))) {
            return park(call.session);
        }
        Allowance allowance = admission.admit(call, exclusive.holder() == call);
        if (allowance == null) {
            return awaitMemory(call);
        }
        Reply reply = runner.run(call, open, allowance, () -> mayGrow(call));
        call.session.pipeline.planned(call);
        if (allowance.wanted() > 0) {
            requestCommit(open);
            return ranOut(call, allowance);
        }
        admission.fitted(call);
        if (reply instanceof Reply.Blocked block) {
            sleep(call, block);
            return run(call);
        }
        if (reply == null) {
            exclusive.claimIfLong(call);
        }
        return reply != null || call.waitsForBlocks() ? reply : park(call.session);
    }

    private @Nullable Reply ranOut(Call call, Allowance spent) {
        Reply refusal = admission.ranOut(call, spent);
        if (refusal == null) {
            return awaitMemory(call);
        }
        Admission.missed(call);
        return refusal;
    }

    private @Nullable Reply awaitMemory(Call call) {
        budget.whenFreed(retry);
        return park(call.session);
    }

    /** An attempt that was undone leaves records for the journal, which only a commit frees. */
    private static void requestCommit(Keyspace open) {
        open.blocks().afterCommit(() -> {});
    }

    private void sleep(Call call, Reply.Blocked block) {
        admission.leave(call);
        if (call.block == null) {
            call.beginBlocking(block, instance.now());
            instance.waiters().add(call, block.keys());
        }
        call.heldBytes = 0;
        call.asleep = true;
        call.closeLease();
        exclusive.release(call);
        outlet.collectMessages(this);
    }

    /** Gives waiters their turns, first come first served, before any other command can run. */
    private void wakeWaiters() {
        while (!exclusive.hasWoken() && keyspace != null && outage == null) {
            Waiters.Turn turn = instance.waiters().nextTurn();
            if (turn == null) {
                return;
            }
            Call call = turn.call();
            KeyName key = turn.key();
            Reply reply = turn.ending();
            if (key == null) {
                // That nothing came is a fact of the keyspace, so this reply too waits for a commit.
                call.footprint(keyspace);
            } else if (requireNonNull(call.block)
                    .wakesFor()
                    .test(keyspace.typeOf(key.database(), Text.bytes(key.name())))) {
                call.asleep = false;
                call.wokenBy = Text.bytes(key.name());
                exclusive.wake(call);
                reply = run(call);
            }
            if (reply != null) {
                finish(call, reply);
                park(call.session);
            }
        }
    }

    private boolean mayGrow(Call call) {
        if (full() && exclusive.isFree() && requireNonNull(keyspace).blocks().idle()) {
            exclusive.claim(call);
        }
        return !full() || exclusive.holder() == call;
    }

    private void plan(Session session) {
        Pipeline pipeline = session.pipeline;
        if (keyspace == null || !Planner.applies(pipeline)) {
            return;
        }
        planner.planAgain(pipeline, keyspace);
        for (Call call = pipeline.nextToPlan(); call != null && !call.isBarrier(); call = pipeline.nextToPlan()) {
            if (full() || keyspace.blocks().totalAccesses() >= ration || exclusive.isHeldOutside(session)) {
                park(session);
                return;
            }
            planner.plan(call, keyspace);
        }
    }

    private @Nullable Reply park(Session session) {
        parked.add(session);
        return null;
    }

    private void proceed() {
        retryParked();
        flush();
    }

    private void retryParked() {
        wakeWaiters();
        if (!parked.isEmpty()) {
            List<Session> sessions = List.copyOf(parked);
            parked.clear();
            sessions.forEach(this::advance);
        }
    }

    private void checkSound() {
        if (defect != null) {
            throw new IllegalStateException("a command failed half-way", defect);
        }
    }

    private boolean full() {
        return keyspace != null && keyspace.blocks().heldAccesses() >= admission.maxAccesses();
    }
}
