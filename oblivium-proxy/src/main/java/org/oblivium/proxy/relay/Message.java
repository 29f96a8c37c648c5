package org.oblivium.proxy.relay;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Reply;

/** What passes between an {@link Uplink} and a {@link Hub}. */
sealed interface Message {
    /**
     * Hub to uplink: the hub serves in this leader term, or does not lead if the number is 0.
     *
     * @param problem why the node cannot serve although it was elected, or the empty string
     */
    record LeaderTerm(long number, String problem) implements Message {
        static final LeaderTerm NONE = new LeaderTerm(0, "");
    }

    /**
     * Uplink to hub: asks to be served in this leader term. With 0 it asks its own node's hub to stand in for a leader.
     *
     * @param attachment numbers the uplink's attempts to attach
     */
    record Attach(long leaderTerm, long attachment, Origin origin) implements Message {}

    /**
     * Hub to uplink: the uplink is attached, and each command that it sent earlier is either committed or will never
     * run.
     */
    record Attached(long attachment, byte[] storeDescription) implements Message {}

    /** Uplink to hub: all sessions have been opened again. */
    record Resumed() implements Message {}

    /** Uplink to hub: the uplink has turned to another hub. */
    record Detach() implements Message {}

    /** Uplink to hub: opens a client's session with the state that it had, if any. */
    record Open(long session, String remoteAddress, String localAddress, byte[] standing) implements Message {}

    /**
     * Uplink to hub: a command. If it has no words, {@code refusal} is an error to be answered in its place.
     *
     * @param settled the session's last command that will never be sent again
     * @param firstAttachment the attachment in which it was first sent
     * @param ageMillis the time since it arrived, if it is being sent again
     */
    record Request(
            long session,
            long sequence,
            long settled,
            long firstAttachment,
            long ageMillis,
            byte[][] words,
            String refusal)
            implements Message {}

    /** Uplink to hub: the commands up to this one will never be sent again, so their receipts can go. */
    record Settled(long session, long sequence) implements Message {}

    /** Uplink to hub: the client will send no more commands. */
    record End(long session) implements Message {}

    /** Uplink to hub: the uplink has forgotten the session, so its receipts can go. */
    record Gone(long session) implements Message {}

    /** Whether a session is outside a transaction, inside one, or inside one that has already failed. */
    enum Phase {
        PLAIN,
        QUEUEING,
        SPOILED
    }

    /**
     * Hub to uplink: the outcome of a command. It is also the stored form of a receipt.
     *
     * @param standing the change to the session's state
     * @param protocol 0 if the client wants no reply
     */
    record Answer(long session, long sequence, Phase phase, byte[] standing, int protocol, Reply reply)
            implements Message {}

    /** Hub to uplink: output that answers no command, such as a pub/sub message. */
    record Push(long session, int protocol, Reply reply) implements Message {}

    /** Hub to uplink: closes the client's connection, at once or after its output has gone out. */
    record Close(long session, boolean atOnce) implements Message {}

    /** Hub to uplink: one of the leader's {@link org.oblivium.proxy.command.SharedChanges}. */
    record Share(byte[][] words) implements Message {}

    /** Hub to uplink: one of the uplink's clients has sent {@code SHUTDOWN}, so the uplink's node is to stop. */
    record Stop() implements Message {}

    /**
     * Uplink to hub: it knows the messages below, which the first release does not. On the wire it is a {@link Share},
     * which that release's hub ignores.
     *
     * @param users null from a router
     */
    record Hello(@Nullable UserReport users) implements Message {}

    /** Hub to uplink: why the leader cannot serve commands on keys, or the empty string if it can. */
    record Health(String outage) implements Message {}

    /** Hub to uplink: the member is to write this text to its ACL file, and report again. */
    record SaveUsers(long number, String text) implements Message {}

    /** Hub to uplink: the member is to read its ACL file, and report again. */
    record RereadUsers() implements Message {}

    /** Hub to uplink: the first few users whose rules in the group differ from the member's report. */
    record UsersDiffer(List<String> names) implements Message {}
}
