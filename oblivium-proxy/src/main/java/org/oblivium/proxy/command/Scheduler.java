package org.oblivium.proxy.command;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Command.Kind;
import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.proxy.keyspace.Refusal;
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
    private static final int FAULTS_BEFORE_EXCLUSIVE = 3;
    private static final int MOST_UNANSWERED = 16_384;
    private static final long MOST_WAITING_BYTES = 4 << 20;

    /** Heap that an access takes besides its block. */
    private static final int ACCESS_OVERHEAD_BYTES = 256;

    private static final Reply LOADING = Reply.error("LOADING Redis is loading the dataset in memory");

    private final Instance instance;
    private final Runner runner;
    private final Outlet outlet;
    private final long pipelineBytes;
    private final Set<Session> parked = new LinkedHashSet<>();
    private @Nullable Keyspace keyspace;
    private @Nullable Reply outage = LOADING;
    private @Nullable Call exclusive;
    private Keyspace.Census committing = Keyspace.Census.EMPTY;

    /** A fault of the program that may have left a command half done. Nothing is committed after one. */
    private @Nullable Throwable defect;

    private long mostAccesses;
    private long publishedCommits;

    /** {@code pipelineBytes} bounds the memory of the accesses under way. */
    public Scheduler(Instance instance, long pipelineBytes) {
        this.instance = instance;
        this.pipelineBytes = pipelineBytes;
        runner = new Runner(instance);
        outlet = new Outlet(instance);
    }

    /** Starts serving, or starts again after {@link #detach}. */
    public void attach(Keyspace opened) {
        keyspace = opened;
        outage = null;
        mostAccesses = Math.max(1, pipelineBytes / (opened.blocks().geometry().blockSize() + ACCESS_OVERHEAD_BYTES));
        opened.blocks().observe(this);
        opened.serve(instance.notifications(), instance.random());
        instance.publish(opened.census());
        instance.setOutage(null);
    }

    /** Gives up a keyspace whose state can no longer be committed. */
    public void detach(String cause) {
        interrupt(cause);
        instance.watches().changedAll(key -> true);
        keyspace = null;
    }

    /** Fails every command that waits for the keyspace, and all that follow until {@link #resume}. */
    public void interrupt(String cause) {
        outage = Reply.error("ERR " + cause);
        Reply unknown = Reply.error("ERR " + cause + "; the outcome of this command is unknown");
        for (Session session : instance.clients().all()) {
            outlet.fail(session, unknown);
            advance(session);
        }
        flush();
    }

    public void resume() {
        outage = keyspace == null ? outage : null;
    }

    /** Whether every command has had its reply. */
    public boolean drained() {
        return instance.clients().all().stream().allMatch(session -> session.pipeline.size() == 0);
    }

    public void submit(Session session, byte[][] words) {
        Command command;
        try {
            command = instance.commands().resolve(words);
        } catch (Refusal refusal) {
            reject(session, words, Reply.error(refusal));
            return;
        }
        enqueue(new Call(this, session, command, words));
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
                && exclusive == null
                && !instance.clients().paused(true)) {
            runner.expire(keyspace);
            outlet.collectMessages(this);
        }
        instance.waiters().timeOut(instance.now());
        instance.clients().closeIdle();
        instance.setOutage(outage);
        retryParked();
        flush();
    }

    @Override
    public void committing() {
        checkSound();
        retryParked();
        outlet.committing();
        committing = keyspace == null ? committing : keyspace.census();
    }

    @Override
    public void committed() {
        instance.publish(committing);
        publishedCommits++;
        outlet.committed();
        retryParked();
        flush();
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
        plan(pipeline);
        session.connection.pause(
                pipeline.size() >= MOST_UNANSWERED || pipeline.waitingBytes() > (full() ? 0 : MOST_WAITING_BYTES));
        if (pipeline.ended() && pipeline.size() == 0) {
            session.connection.finish();
            instance.forget(session);
        }
    }

    private void finish(Call call, Reply reply) {
        Session session = call.session;
        exclusive = call == exclusive ? null : exclusive;
        if (call.block != null) {
            instance.waiters().remove(call);
        }
        if (session.queued() != null
                && call.command != null
                && call.command.name().equals("exec")) {
            session.setQueued(null);
            instance.watches().unwatch(session);
        }
        instance.slowLog().record(call, session.lastActive);
        call.reply = reply;
        call.protocol = session.takeTurnToReply(reply) ? session.protocol() : 0;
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
        Reply decided = Gate.check(instance, call);
        if (decided != null) {
            return decided;
        }
        Command command = requireNonNull(call.command);
        if (outage != null && (command.kind() == Kind.DATA || (keyspace == null && !command.has("loading")))) {
            return Gate.refuse(instance, call, outage);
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
        Queued queued = session.queued();
        if (instance.clients().paused(command.mayWrite() || (queued != null && queued.writes()))) {
            return park(session);
        }
        if (command.kind() == Kind.DATA) {
            return runOnKeyspace(call, requireNonNull(keyspace));
        }
        return command.kind() == Kind.SETTLED && !settled(session) ? park(session) : runner.runLocal(call);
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
        if ((exclusive != null && exclusive != call) || (call.lease == null && !mayGrow(call))) {
            return park(call.session);
        }
        Reply reply = runner.run(call, open, () -> mayGrow(call));
        call.session.pipeline.planned(call);
        if (reply instanceof Reply.Blocked block) {
            sleep(call, block);
            return run(call);
        }
        if (reply == null && call.faults >= FAULTS_BEFORE_EXCLUSIVE) {
            exclusive = call;
        }
        return reply != null || call.waitsForBlocks() ? reply : park(call.session);
    }

    private void sleep(Call call, Reply.Blocked block) {
        if (call.block == null) {
            call.deadline = block.timeoutMillis() == 0 ? Long.MAX_VALUE : instance.now() + block.timeoutMillis();
            call.block = block;
            instance.waiters().add(call, block.keys());
        }
        call.asleep = true;
        call.closeLease();
        exclusive = call == exclusive ? null : exclusive;
        outlet.collectMessages(this);
    }

    /** Gives waiters their turns, first come first served, before any other command can run. */
    private void wakeWaiters() {
        while (exclusive == null && keyspace != null && outage == null) {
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
                exclusive = call;
                reply = run(call);
            }
            if (reply != null) {
                finish(call, reply);
                park(call.session);
            }
        }
    }

    private boolean mayGrow(Call call) {
        if (full() && exclusive == null && requireNonNull(keyspace).blocks().idle()) {
            exclusive = call;
        }
        return !full() || exclusive == call;
    }

    private void plan(Pipeline pipeline) {
        Call running = pipeline.nextToRun();
        if (keyspace == null
                || running == null
                || !running.waitsForBlocks()
                || running.command == null
                || running.command.has("blocking")) {
            return;
        }
        for (Call call = pipeline.nextToPlan(); call != null && !full(); call = pipeline.nextToPlan()) {
            Command command = call.command;
            // Blocks that were pinned behind a command that blocks could be held for ever.
            if (command != null && (command.kind() == Kind.SESSION || command.has("blocking"))) {
                return;
            }
            if (command != null && command.kind() == Kind.DATA && command.keys().any()) {
                runner.plan(call, keyspace);
            }
            pipeline.planned(call);
        }
    }

    private @Nullable Reply park(Session session) {
        parked.add(session);
        return null;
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
        return keyspace != null && keyspace.blocks().heldAccesses() >= mostAccesses;
    }
}
