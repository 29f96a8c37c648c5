package org.oblivium.proxy.command;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Sends replies and messages, in each connection's order, once nothing holds them. */
final class ReplyWriter {
    private final Instance instance;
    private final List<Session> unflushed = new ArrayList<>();
    private List<Call> messages = new ArrayList<>();
    private List<Call> committing = List.of();

    ReplyWriter(Instance instance) {
        this.instance = instance;
    }

    void answer(Session session) {
        Deque<Call> calls = session.pipeline.unanswered();
        while (!calls.isEmpty() && calls.getFirst().holds <= 0) {
            Call call = calls.remove();
            session.memory.replyBytes -= call.heldBytes;
            Reply reply = Reply.resolve(requireNonNull(call.reply));
            // The pipeline may keep the call's lease, and so the call, for as long as its client is idle.
            call.reply = null;
            instance.statistics().answered(call.command, reply, System.nanoTime() - call.arrived);
            if (!call.message) {
                session.connection.answer(reply, call.protocol);
            } else if (call.protocol != 0) {
                session.connection.send(reply, call.protocol);
            }
            if (!session.unflushed) {
                session.unflushed = true;
                unflushed.add(session);
            }
        }
        session.memory.recount();
    }

    /** Puts the messages that were just published in line behind their receivers' earlier replies. */
    void collectMessages(Scheduler scheduler) {
        for (Channels.Message message : instance.channels().takeOutgoing()) {
            Call call = new Call(scheduler, message.receiver(), null, Call.NO_WORDS);
            call.reply = message.reply();
            call.protocol = message.receiver().protocol();
            call.holds = 1;
            call.message = true;
            message.receiver().pipeline.unanswered().add(call);
            messages.add(call);
        }
    }

    boolean holdsMessages() {
        return !messages.isEmpty() || !committing.isEmpty();
    }

    /** The messages so far are covered by the commit that is being made. */
    void committing() {
        committing = messages;
        messages = new ArrayList<>();
    }

    void committed() {
        committing.forEach(Call::released);
        committing = List.of();
    }

    /** Gives an error to each command that waits for a commit. Its messages are dropped, as the commit may not come. */
    void fail(Session session, Reply error) {
        session.pipeline.forgetPayments();
        for (Call call : session.pipeline.unanswered()) {
            if (call.holds > 0) {
                call.reply = error;
                call.protocol = call.command == null ? 0 : call.protocol;
                call.holds = 0;
            }
        }
    }

    void flush() {
        // A flush can close a connection, which can add more.
        while (!unflushed.isEmpty()) {
            Session session = unflushed.remove(unflushed.size() - 1);
            session.unflushed = false;
            session.connection.flush();
        }
    }
}
