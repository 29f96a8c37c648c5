package org.oblivium.proxy.relay;

import static java.util.Objects.requireNonNull;

import it.unimi.dsi.fastutil.longs.LongArrayFIFOQueue;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Command;
import org.oblivium.proxy.command.Connection;
import org.oblivium.proxy.command.Host;
import org.oblivium.proxy.command.Queued;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.Session;
import org.oblivium.proxy.command.Standing;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.command.internal.HeapBytes;
import org.oblivium.proxy.internal.MemoryBudget.Account;
import org.oblivium.proxy.internal.MemoryBudget.Use;
import org.oblivium.proxy.relay.Message.Answer;
import org.oblivium.proxy.relay.Message.Close;
import org.oblivium.proxy.relay.Message.Open;
import org.oblivium.proxy.relay.Message.Phase;
import org.oblivium.proxy.relay.Message.Push;
import org.oblivium.proxy.relay.Message.Request;

/**
 * The leader's side of one client, whose socket is on the node of some {@link Uplink}. To the scheduler it is a
 * connection.
 *
 * <p>The uplink sends unanswered commands again after a fail-over, so each write gets a receipt: its reply, committed
 * together with its changes. The commands before a write get receipts too, unless the client's node has confirmed their
 * replies, because they would see that write if they ran again. Commands after the last write need none, since running
 * them again is harmless.
 */
final class ForwardedSession implements Connection {
    private static final Reply IN_DOUBT =
            Reply.error("CLUSTERDOWN the leader was lost; the outcome of this command is unknown");

    private static final int LARGE_REPLY_BYTES = 4096;
    private static final int ANSWER_BYTES = 192;

    private final Attachment attachment;
    private final Open opening;
    private final Standing standing = new Standing();
    private final LongArrayFIFOQueue submitted = new LongArrayFIFOQueue(4);
    private final Deque<Answer> unsent = new ArrayDeque<>(4);
    private final Deque<Answer> unrecorded = new ArrayDeque<>(4);
    private final @Nullable Session session;
    /** The large replies that the client's node has yet to confirm, which the pipe and the receipts may still hold. */
    private final Deque<Unconfirmed> unconfirmed = new ArrayDeque<>(0);

    private final Account unconfirmedMemory;

    /** The memory of the answers to an open transaction's commands, which are kept until the transaction ends. */
    private final Account queuedMemory;

    private boolean closed;

    private record Unconfirmed(long sequence, long bytes) {}

    ForwardedSession(Attachment attachment, Open opening) {
        this.attachment = attachment;
        this.opening = opening;
        unconfirmedMemory = attachment.instance.budget().open(Use.UNSENT);
        queuedMemory = attachment.instance.budget().open(Use.KEPT);
        boolean disowned = Standing.isDisowned(attachment.instance, opening.standing());
        session = disowned ? null : attachment.instance.clients().admit(this);
        if (disowned) {
            finish();
        } else if (session == null) {
            send(Reply.error("ERR max number of clients reached"), 2);
            finish();
        } else {
            Standing.restore(attachment.instance, session, opening.standing());
            if (attachment.receipts != null && attachment.instance.users().mustLeave(session)) {
                // The user was deleted, or lost a channel, while the client's node was away.
                drop();
                attachment.send(new Close(opening.session(), true));
            } else {
                Standing.invalidateCaches(attachment.instance, session);
            }
        }
    }

    /** Answers a repeated command from its receipt, and submits any other to the scheduler. */
    void take(Request request) {
        settle(request.settled());
        if (session == null || closed) {
            return;
        }
        Receipts.OfOrigin receipts = attachment.receipts;
        boolean resent = request.firstAttachment() != attachment.number;
        Answer receipt = resent && receipts != null ? receipts.find(opening.session(), request.sequence()) : null;
        if (receipt != null) {
            Standing.restore(attachment.instance, session, receipt.standing());
            attachment.send(receipt);
            Standing.invalidateCaches(attachment.instance, session);
            return;
        }
        if (resent && submitted.isEmpty() && isForbiddenMulti(session, request.words())) {
            // The user has lost the right to MULTI since an earlier leader accepted it. The queued commands are right
            // behind, and would run one by one, so the connection is closed.
            abort();
            drop();
            return;
        }
        submitted.enqueue(request.sequence());
        if (request.words().length == 0) {
            attachment.scheduler.reject(session, Reply.error(request.refusal()));
        } else if (receipts == null && changesShared(request.words())) {
            attachment.scheduler.reject(
                    session, Reply.error("CLUSTERDOWN settings and users cannot be changed without a leader"));
        } else {
            boolean doubtful = resent && (receipts == null || request.firstAttachment() < receipts.since);
            attachment.scheduler.submit(
                    session, request.words(), Duration.ofMillis(request.ageMillis()), doubtful ? IN_DOUBT : null);
        }
    }

    private boolean isForbiddenMulti(Session of, byte[][] words) {
        Command command = words.length == 1 ? attachment.instance.commands().find(words) : null;
        return command != null
                && command.has(Flag.OPENS_TRANSACTION)
                && attachment.instance.users().check(of, command, words) != null;
    }

    private boolean changesShared(byte[][] words) {
        Command command = attachment.instance.commands().find(words);
        return command != null && (command.has(Flag.CHANGES_SETTINGS) || command.has(Flag.CHANGES_USERS));
    }

    /** Drops what was kept for the commands up to this one, which the client's node will never send again. */
    void settle(long sequence) {
        while (!unconfirmed.isEmpty() && unconfirmed.getFirst().sequence <= sequence) {
            unconfirmedMemory.add(-unconfirmed.remove().bytes);
        }
        while (!unrecorded.isEmpty() && unrecorded.getFirst().sequence() <= sequence) {
            unrecorded.remove();
        }
        if (attachment.receipts != null) {
            attachment.receipts.settle(opening.session(), sequence);
        }
    }

    void end() {
        if (session != null && !closed) {
            attachment.scheduler.end(session);
        }
    }

    /** Forgets the commands that have not run. The client's node sends them again. */
    void drop() {
        closed = true;
        unconfirmed.clear();
        unconfirmedMemory.set(0);
        queuedMemory.set(0);
        if (session != null) {
            attachment.scheduler.drop(session);
        }
    }

    @Override
    public boolean relayed() {
        return true;
    }

    @Override
    public void ran(Reply reply, int protocol, boolean wrote) {
        Queued queued = requireNonNull(session).queued();
        Phase phase = queued == null ? Phase.PLAIN : queued.spoiled() ? Phase.SPOILED : Phase.QUEUEING;
        byte[] change = standing.takeChange(attachment.instance, session, attachment.receipts != null);
        Answer answer = new Answer(opening.session(), submitted.dequeueLong(), phase, change, protocol, reply);
        unsent.add(answer);
        queuedMemory.set(phase == Phase.PLAIN ? 0 : queuedMemory.bytes() + ANSWER_BYTES);
        if (phase == Phase.SPOILED
                && queuedMemory.bytes() > attachment.instance.budget().capacity() / 4) {
            // Nothing else would stop a client that never ends a transaction which has already failed.
            abort();
        }
        if (attachment.receipts != null) {
            unrecorded.add(answer);
            while (wrote && !unrecorded.isEmpty()) {
                attachment.receipts.keep(unrecorded.remove());
            }
        }
    }

    @Override
    public void answer(Reply reply, int protocol) {
        Answer ran = unsent.remove();
        long bytes = HeapBytes.of(reply);
        if (bytes > LARGE_REPLY_BYTES && !closed) {
            unconfirmed.add(new Unconfirmed(ran.sequence(), bytes));
            unconfirmedMemory.add(bytes);
        }
        sendToUplink(
                reply == ran.reply()
                        ? ran
                        : new Answer(ran.session(), ran.sequence(), ran.phase(), ran.standing(), protocol, reply));
    }

    @Override
    public void send(Reply reply, int protocol) {
        sendToUplink(new Push(opening.session(), protocol, reply));
    }

    @Override
    public void finish() {
        sendToUplink(new Close(opening.session(), false));
        closed = true;
    }

    @Override
    public void abort() {
        sendToUplink(new Close(opening.session(), true));
    }

    private void sendToUplink(Message message) {
        if (!closed) {
            attachment.send(message);
        }
    }

    /** Does nothing, since a {@link Wire} sends its messages by itself. */
    @Override
    public void flush() {}

    /** Does nothing, since the client's node pauses the socket when too many commands are unanswered. */
    @Override
    public void pause(boolean paused) {}

    @Override
    public Host host(Host own) {
        return attachment.host(own);
    }

    @Override
    public String remoteAddress() {
        return opening.remoteAddress();
    }

    @Override
    public String localAddress() {
        return opening.localAddress();
    }

    @Override
    public long unsentBytes() {
        return 0;
    }
}
