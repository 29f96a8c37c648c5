package org.oblivium.proxy.command;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Command.Kind;
import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.proxy.keyspace.Refusal;
import org.oblivium.round.BlockService;

/**
 * Decides when each command runs and when its reply leaves.
 *
 * <p>Commands run one at a time, and in each connection's order. One that needs no old contents, such as {@code SET}
 * or {@code GET} with its promised reply, runs on arrival. One that must wait for a block holds up its connection, and
 * the commands behind it are planned so that all their blocks share a round.
 *
 * <p>Two things can go wrong with waiting. A command can keep finding new blocks missing as others change its keys;
 * and the accesses under way can reach their bound while the commands that hold them all need more. In both cases one
 * command gets the keyspace to itself until it has run.
 */
public final class Scheduler implements BlockService.Observer {
    private static final int FAULTS_BEFORE_EXCLUSIVE = 3;
    private static final int MOST_UNANSWERED = 16_384;
    private static final long MOST_WAITING_BYTES = 4 << 20;

    /** Heap that an access takes besides its block. */
    private static final int ACCESS_OVERHEAD_BYTES = 256;

    private static final Reply LOADING = Reply.error("LOADING Redis is loading the dataset in memory");
    private static final Reply NO_AUTH = Reply.error("NOAUTH Authentication required.");

    private final Instance instance;
    private final Runner runner;
    private final long pipelineBytes;
    private final Set<Session> parked = new LinkedHashSet<>();
    private final List<Session> unflushed = new ArrayList<>();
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
    }

    /** Starts serving, or starts again after {@link #detach}. */
    public void attach(Keyspace opened) {
        keyspace = opened;
        outage = null;
        mostAccesses = Math.max(1, pipelineBytes / (opened.blocks().geometry().blockSize() + ACCESS_OVERHEAD_BYTES));
        opened.blocks().observe(this);
        instance.publish(opened.census());
    }

    /** Gives up a keyspace whose state can no longer be committed. */
    public void detach(String cause) {
        interrupt(cause);
        keyspace = null;
    }

    /** Fails every command that waits for the keyspace, and all that follow until {@link #resume}. */
    public void interrupt(String cause) {
        outage = Reply.error("ERR " + cause);
        Reply unknown = Reply.error("ERR " + cause + "; the outcome of this command is unknown");
        for (Session session : instance.clients().all()) {
            Call end = session.pipeline.nextToRun();
            for (Call call = session.pipeline.firstUnanswered(); call != null && call != end; call = call.next) {
                call.reply = call.released ? call.reply : unknown;
                call.released = true;
            }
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
        try {
            enqueue(new Call(this, session, instance.commands().resolve(words), words));
        } catch (Refusal refusal) {
            reject(session, Reply.error(refusal));
        }
    }

    /** Answers with an error in its turn, in place of a command. */
    public void reject(Session session, Reply error) {
        Call call = new Call(this, session, null, new byte[0][]);
        call.reply = error;
        enqueue(call);
    }

    /** No more commands will come. Those that have arrived still run, as in Redis, and then the connection closes. */
    public void end(Session session) {
        session.pipeline.end();
        advance(session);
        flush();
    }

    /** Sends the replies that have been added since the last call. */
    public void flush() {
        // A flush can close a connection, which can add more.
        while (!unflushed.isEmpty()) {
            Session session = unflushed.remove(unflushed.size() - 1);
            session.unflushed = false;
            session.connection.flush();
        }
    }

    /** Does what is due by the clock. Call it about ten times a second. */
    public void tick() {
        checkSound();
        if (keyspace != null
                && outage == null
                && exclusive == null
                && !instance.clients().paused(true)) {
            runner.expire(keyspace);
        }
        instance.clients().closeIdle();
        retryParked();
        flush();
    }

    @Override
    public void committing() {
        checkSound();
        retryParked();
        committing = keyspace == null ? committing : keyspace.census();
    }

    @Override
    public void committed() {
        instance.publish(committing);
        publishedCommits++;
        retryParked();
        flush();
    }

    private void enqueue(Call call) {
        if (!call.session.pipeline.ended()) {
            call.session.pipeline.add(call);
            advance(call.session);
        }
    }

    void released(Call call) {
        call.released = true;
        call.session.answeredCommit = publishedCommits + 1;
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
        answer(session);
        for (Call call = pipeline.nextToRun(); call != null && run(call); call = pipeline.nextToRun()) {
            exclusive = call == exclusive ? null : exclusive;
            call.protocol = session.takeTurnToReply() ? session.protocol() : 0;
            call.retire();
            pipeline.ran(call);
            answer(session);
        }
        plan(pipeline);
        session.connection.pause(
                pipeline.size() >= MOST_UNANSWERED || pipeline.waitingBytes() > (full() ? 0 : MOST_WAITING_BYTES));
        if (pipeline.ended() && pipeline.size() == 0) {
            session.connection.finish();
            instance.clients().remove(session);
        }
    }

    /** Returns whether the call has run, and so has a reply. */
    private boolean run(Call call) {
        Session session = call.session;
        Command command = call.command;
        if (command == null) {
            return answerAtOnce(call, requireNonNull(call.reply));
        }
        session.lastCommand = command.name();
        session.lastActive = instance.now();
        if (instance.clients().mustAuthenticate(session) && !command.has("no_auth")) {
            return answerAtOnce(call, NO_AUTH);
        }
        if (outage != null && (command.kind() == Kind.DATA || (keyspace == null && !command.has("loading")))) {
            return answerAtOnce(call, outage);
        }
        if (instance.clients().paused(command.has("write"))) {
            return park(session);
        }
        if (command.kind() == Kind.DATA) {
            return runOnKeyspace(call, requireNonNull(keyspace));
        }
        if (command.kind() == Kind.SETTLED && !settled(call)) {
            return park(session);
        }
        return answerAtOnce(call, runner.runLocal(call));
    }

    /** Whether the connection's earlier commands have been answered, and the census includes them. */
    private boolean settled(Call call) {
        return call.session.pipeline.firstUnanswered() == call
                && (outage != null || call.session.answeredCommit <= publishedCommits);
    }

    private boolean runOnKeyspace(Call call, Keyspace open) {
        if (call.waitsForBlocks()) {
            return false;
        }
        if ((exclusive != null && exclusive != call) || (call.lease == null && !mayGrow(call))) {
            return park(call.session);
        }
        call.reply = runner.run(call, open, () -> mayGrow(call));
        if (call.reply != null) {
            return true;
        }
        call.session.pipeline.planned(call);
        if (call.faults >= FAULTS_BEFORE_EXCLUSIVE) {
            exclusive = call;
        }
        return !call.waitsForBlocks() && park(call.session);
    }

    private boolean mayGrow(Call call) {
        if (full() && exclusive == null && requireNonNull(keyspace).blocks().idle()) {
            exclusive = call;
        }
        return !full() || exclusive == call;
    }

    private void plan(Pipeline pipeline) {
        Call running = pipeline.nextToRun();
        if (keyspace == null || running == null || !running.waitsForBlocks()) {
            return;
        }
        for (Call call = pipeline.nextToPlan(); call != null && !full(); call = pipeline.nextToPlan()) {
            Command command = call.command;
            if (command != null && command.kind() == Kind.SESSION) {
                return;
            }
            if (command != null && command.keys().first() > 0) {
                runner.plan(call, keyspace);
            }
            pipeline.planned(call);
        }
    }

    private void answer(Session session) {
        Pipeline pipeline = session.pipeline;
        for (Call call = pipeline.nextToAnswer(); call != null && call.released; call = pipeline.nextToAnswer()) {
            Reply reply = Reply.resolve(requireNonNull(call.reply));
            instance.statistics().answered(call.command, reply, System.nanoTime() - call.arrived);
            if (call.protocol != 0) {
                session.connection.send(reply, call.protocol);
            }
            pipeline.answered(call);
            if (!session.unflushed) {
                session.unflushed = true;
                unflushed.add(session);
            }
        }
    }

    private static boolean answerAtOnce(Call call, Reply reply) {
        call.reply = reply;
        call.released = true;
        return true;
    }

    private boolean park(Session session) {
        parked.add(session);
        return false;
    }

    private void retryParked() {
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
