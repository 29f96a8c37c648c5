package org.oblivium.proxy.relay;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Reply;

/** What passes between an {@link Uplink} and a {@link Hub}. */
sealed interface Message {
    /** Hub to uplink: it serves in this reign, or with 0 not at all. {@code problem} is why a leader cannot. */
    record LeaderTerm(long number, String problem) implements Message {
        static final LeaderTerm NONE = new LeaderTerm(0, "");
    }

    /**
     * Uplink to hub: it wants to be served in this reign, or with 0 to have errors for want of a leader.
     *
     * @param attachment counts the uplink's attempts
     */
    record Attach(long leaderTerm, long attachment, Origin origin) implements Message {}

    /** The origin is known, and all that it had sent before is committed or void. */
    record Attached(long attachment, byte[] storeDescription) implements Message {}

    /** The uplink has opened all its sessions again. */
    record Resumed() implements Message {}

    /** The uplink has turned to another hub. */
    record Detach() implements Message {}

    record Open(long session, String remoteAddress, String localAddress, byte[] standing) implements Message {}

    /**
     * A command, or with no words an error to give in its turn.
     *
     * @param settled the session's last command that will never be sent again
     * @param firstAttachment the attachment in which it was first sent
     * @param ageMillis the time since it arrived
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

    record Settled(long session, long sequence) implements Message {}

    /** The client will send no more. */
    record End(long session) implements Message {}

    /** The uplink has forgotten the session. */
    record Gone(long session) implements Message {}

    /** Where a session is after a command. */
    enum Phase {
        PLAIN,
        QUEUEING,
        SPOILED
    }

    /**
     * The outcome of a command. It is also the stored form of a receipt.
     *
     * @param protocol 0 if the client wants no reply
     */
    record Answer(long session, long sequence, Phase phase, byte[] standing, int protocol, Reply reply)
            implements Message {}

    record Push(long session, int protocol, Reply reply) implements Message {}

    record Close(long session, boolean atOnce) implements Message {}

    /** See {@link org.oblivium.proxy.command.SharedChanges}. */
    record Share(byte[][] words) implements Message {}

    /** A client of the uplink's has asked its node to shut down. */
    record Stop() implements Message {}

    /**
     * Uplink to hub: it knows the messages below, which the first release does not. On the wire it is a {@link Share},
     * which that release's hub ignores.
     *
     * @param users null from a router
     */
    record Hello(@Nullable UserReport users) implements Message {}

    /** Why the leader cannot serve commands on keys although it leads, or the empty string. */
    record Health(String outage) implements Message {}

    /** The member is to write this to its ACL file, and report again. */
    record SaveUsers(long number, String text) implements Message {}

    /** The member is to read its ACL file, and report again. */
    record RereadUsers() implements Message {}

    /** The first few users that are not as the member reported them. */
    record UsersDiffer(List<String> names) implements Message {}
}
