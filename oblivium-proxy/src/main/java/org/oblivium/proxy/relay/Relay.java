package org.oblivium.proxy.relay;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.oblivium.proxy.command.Connection;
import org.oblivium.proxy.command.Queued;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.Service;
import org.oblivium.proxy.command.Standing;
import org.oblivium.proxy.relay.Message.Answer;
import org.oblivium.proxy.relay.Message.End;
import org.oblivium.proxy.relay.Message.Gone;
import org.oblivium.proxy.relay.Message.Open;
import org.oblivium.proxy.relay.Message.Phase;
import org.oblivium.proxy.relay.Message.Request;
import org.oblivium.proxy.relay.Message.Settled;

/**
 * One client, on the node that has its socket. It keeps what a new leader needs to carry the session on: the session's
 * state ({@link Standing}), the commands that have no answer yet, and the commands of an open transaction.
 */
public final class Relay implements Service.Caller {
    private static final int MAX_UNANSWERED = 16_384;
    private static final long MAX_WAITING_BYTES = 4 << 20;

    private static final byte[][] NO_WORDS = {};

    final long id;
    final Connection client;
    private final Uplink uplink;
    private final Standing standing = new Standing();
    private final Deque<Sent> waiting = new ArrayDeque<>(4);
    private final List<Sent> queued = new ArrayList<>(0);
    private long lastSequence;
    private long settled;
    private long reported;
    private long waitingBytes;
    private boolean ended;

    private static final class Sent {
        final long sequence;
        final byte[][] words;
        final String refusal;
        final long arrived;
        final long bytes;
        long firstAttachment;

        Sent(long sequence, byte[][] words, String refusal, long arrived) {
            this.arrived = arrived;
            this.sequence = sequence;
            this.words = words;
            this.refusal = refusal;
            bytes = Queued.bytes(words);
        }
    }

    Relay(Uplink uplink, long id, Connection client) {
        this.uplink = uplink;
        this.id = id;
        this.client = client;
    }

    @Override
    public void submit(byte[][] words) {
        add(new Sent(++lastSequence, words, "", uplink.nanoTime()));
    }

    @Override
    public void reject(String error) {
        add(new Sent(++lastSequence, NO_WORDS, error, uplink.nanoTime()));
    }

    @Override
    public void end() {
        if (!ended) {
            ended = true;
            uplink.send(new End(id));
            closeIfDone();
        }
    }

    @Override
    public boolean unauthenticated() {
        return !standing.authenticated(!uplink.needsPassword());
    }

    /** Before a login only small commands are allowed, so the next command is read only once the last has its reply. */
    @Override
    public boolean ready() {
        return waiting.isEmpty() || !unauthenticated();
    }

    public Standing standing() {
        return standing;
    }

    /**
     * Copies the user, database and other settings from the same client's session on another shard, and reopens this
     * session with them. Subscriptions are not copied. No command may be waiting for its answer.
     */
    public void standLike(Relay model) {
        if (!ended) {
            standing.follow(model.standing);
            uplink.send(new Gone(id));
            open();
        }
    }

    boolean idle() {
        return waiting.isEmpty();
    }

    void open() {
        uplink.send(new Open(id, client.remoteAddress(), client.localAddress(), standing.whole()));
    }

    void sendAgain() {
        queued.forEach(this::send);
        waiting.forEach(this::send);
        if (ended) {
            uplink.send(new End(id));
        }
    }

    void take(Answer answer) {
        Sent sent = waiting.peek();
        if (sent == null || sent.sequence != answer.sequence()) {
            // This answers a command of an open transaction that was queued again on a new leader. The client already
            // has its reply.
            return;
        }
        standing.apply(answer.standing());
        if (answer.phase() == Phase.PLAIN) {
            queued.clear();
            settled = sent.sequence;
        } else if (answer.phase() == Phase.SPOILED && !queued.isEmpty()) {
            // The transaction has failed. A new leader needs only the MULTI and one error to reach the same state.
            queued.subList(1, queued.size()).clear();
            queued.add(new Sent(sent.sequence, NO_WORDS, "ERR spoiled", uplink.nanoTime()));
        } else {
            queued.add(sent);
        }
        finish(answer.reply(), answer.protocol());
    }

    /**
     * Answers all waiting commands with an error. A router does this, since it has no hub of its own to fall back on.
     */
    void fail(String error) {
        queued.clear();
        while (!waiting.isEmpty()) {
            Sent sent = waiting.getFirst();
            settled = sent.sequence;
            finish(
                    Reply.error(error + (sent.firstAttachment == 0 ? "" : "; the outcome of this command is unknown")),
                    2);
        }
    }

    /**
     * Tells the leader which replies have arrived, so that it can drop their receipts. Each request says so too, so
     * this matters only for an idle client.
     */
    void report() {
        if (reported != settled) {
            reported = settled;
            uplink.send(new Settled(id, settled));
        }
    }

    /** Forgets the commands, as the connection is closing. */
    void discard() {
        uplink.account(-waitingBytes);
        waitingBytes = 0;
        waiting.clear();
        ended = true;
        client.forget();
    }

    void throttle() {
        client.pause(
                !ready() || waiting.size() >= MAX_UNANSWERED || waitingBytes > (uplink.full() ? 0 : MAX_WAITING_BYTES));
    }

    private void add(Sent sent) {
        if (!ended) {
            waiting.add(sent);
            waitingBytes += sent.bytes;
            uplink.account(sent.bytes);
            send(sent);
            throttle();
        }
    }

    private void finish(Reply reply, int protocol) {
        Sent sent = waiting.remove();
        waitingBytes -= sent.bytes;
        uplink.account(-sent.bytes);
        client.answer(reply, protocol);
    }

    private void closeIfDone() {
        if (waiting.isEmpty()) {
            uplink.close(this, false);
        }
    }

    private void send(Sent sent) {
        long attachment = uplink.attachment();
        if (attachment != 0) {
            long age = sent.firstAttachment == 0 ? 0 : TimeUnit.NANOSECONDS.toMillis(uplink.nanoTime() - sent.arrived);
            sent.firstAttachment = sent.firstAttachment == 0 ? attachment : sent.firstAttachment;
            reported = settled;
            uplink.send(new Request(id, sent.sequence, settled, sent.firstAttachment, age, sent.words, sent.refusal));
        }
    }

    /**
     * Flushes the client's replies, and then closes, pauses or resumes it as needed. Call it after a batch of answers.
     */
    void flush() {
        client.flush();
        if (ended) {
            closeIfDone();
        } else {
            throttle();
        }
    }
}
