package org.oblivium.proxy.command;

import static java.util.Objects.requireNonNull;

import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.text.Text;

/** The checks that a command passes when its turn comes, before it may run. */
final class Gate {
    private static final Set<String> RUN_INSIDE_MULTI = Set.of("exec", "discard", "multi", "watch", "quit", "reset");
    private static final Reply NO_AUTH = Reply.error("NOAUTH Authentication required.");

    private Gate() {}

    /** The reply of a command that is refused or queued, or null if it is to run. */
    static @Nullable Reply check(Instance instance, Call call) {
        Session session = call.session;
        Command command = call.command;
        if (command == null) {
            return refuse(instance, call, requireNonNull(call.reply));
        }
        if (instance.clients().mustAuthenticate(session) && !command.has("no_auth")) {
            return refuse(instance, call, NO_AUTH);
        }
        Denial denial = instance.users().check(session, command, call.words);
        if (denial != null) {
            instance.denials().add(denial, session.queued() == null ? "toplevel" : "multi", session.user(), session);
            return refuse(instance, call, denial.alone());
        }
        if (session.protocol() == 2
                && session.subscribed()
                && !command.name().matches("[ps]?(un)?subscribe|ping|quit|reset")) {
            return Reply.error("ERR Can't execute '" + command.name()
                    + "': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context");
        }
        Queued queued = session.queued();
        return queued == null || RUN_INSIDE_MULTI.contains(command.name())
                ? null
                : queued.add(call, command, instance.budget());
    }

    /** A refusal spoils the transaction that it falls in, and a refused {@code EXEC} ends it. */
    static Reply refuse(Instance instance, Call call, Reply error) {
        Session session = call.session;
        if (call.words.length > 0
                && call.words[0].length == "exec".length()
                && Text.lower(call.words[0]).equals("exec")) {
            session.setQueued(null);
            instance.watches().unwatch(session);
            return Reply.error("EXECABORT Transaction discarded because of: "
                    + ((Reply.Failed) error).text().replaceFirst("^ERR ", ""));
        }
        if (session.queued() == null
                && instance.host().sharded()
                && is(call, "multi")
                && !instance.clients().mustAuthenticate(session)) {
            // A router sends a transaction whole, so its commands are right behind and must not run one by one.
            session.setQueued(new Queued());
        }
        Queued queued = session.queued();
        return queued == null ? error : queued.spoil(error);
    }

    /** Notes that a command was not run for want of a keyspace. The EXEC behind a WATCH must not then run unguarded. */
    static void missed(Call call) {
        if (call.session.queued() == null && is(call, "watch")) {
            call.session.watchIntactUntil = Long.MIN_VALUE;
        }
    }

    private static boolean is(Call call, String name) {
        return call.command != null && call.command.name().equals(name);
    }
}
