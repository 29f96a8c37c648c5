package org.oblivium.proxy.command;

import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.internal.Flag;

/** The checks that a command passes when its turn comes, before it may run. */
final class Admission {

    private static final Reply NO_AUTH = Reply.error("NOAUTH Authentication required.");

    private Admission() {}

    /** The reply of a command that is refused or queued, or null if it is to run. */
    static @Nullable Reply check(Instance instance, Call call) {
        Session session = call.session;
        Command command = call.command;
        if (command == null) {
            return refuse(instance, call, call.rejection());
        }
        if (instance.clients().mustAuthenticate(session) && !command.has(Flag.NO_AUTH)) {
            return refuse(instance, call, NO_AUTH);
        }
        Denial denial = instance.users().check(session, command, call.words);
        if (denial != null) {
            instance.denials().add(denial, session.queued() == null ? "toplevel" : "multi", session.user(), session);
            return refuse(instance, call, denial.alone());
        }
        if (session.protocol() == 2 && session.subscribed() && !command.has(Flag.WHILE_SUBSCRIBED)) {
            return Reply.error("ERR Can't execute '" + command.name()
                    + "': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context");
        }
        Queued queued = session.queued();
        return queued == null || command.has(Flag.NOT_QUEUED) ? null : queued.add(call, command, instance.budget());
    }

    /** A refusal spoils the transaction that it falls in, and a refused {@code EXEC} ends it. */
    static Reply refuse(Instance instance, Call call, Reply error) {
        Session session = call.session;
        // The call has no command if its count of words is wrong, so the row is looked up again.
        Command named = call.words.length == 0 ? null : instance.commands().find(call.words);
        if (named != null && named.has(Flag.RUNS_TRANSACTION)) {
            session.setQueued(null);
            instance.watches().unwatch(session);
            return Reply.error("EXECABORT Transaction discarded because of: "
                    + ((Reply.Failed) error).text().replaceFirst("^ERR ", ""));
        }
        if (session.queued() == null
                && instance.host().sharded()
                && call.command != null
                && call.command.has(Flag.OPENS_TRANSACTION)
                && !instance.clients().mustAuthenticate(session)) {
            // A router sends a transaction whole, so its commands are right behind and must not run one by one.
            session.setQueued(new Queued());
        }
        Queued queued = session.queued();
        return queued == null ? error : queued.spoil(error);
    }

    /** Notes that a command was not run for want of a keyspace. The EXEC behind a WATCH must not then run unguarded. */
    static void missed(Session session, Command command) {
        if (session.queued() == null && command.has(Flag.WATCHES_KEYS)) {
            session.watchIntactUntil = Long.MIN_VALUE;
        }
    }
}
