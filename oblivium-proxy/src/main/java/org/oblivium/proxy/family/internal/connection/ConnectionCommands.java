package org.oblivium.proxy.family.internal.connection;

import static org.oblivium.proxy.command.internal.Flag.ALLOW_BUSY;
import static org.oblivium.proxy.command.internal.Flag.FAST;
import static org.oblivium.proxy.command.internal.Flag.HOLDS_SECRETS;
import static org.oblivium.proxy.command.internal.Flag.LOADING;
import static org.oblivium.proxy.command.internal.Flag.NOT_QUEUED;
import static org.oblivium.proxy.command.internal.Flag.NO_AUTH;
import static org.oblivium.proxy.command.internal.Flag.NO_SCRIPT;
import static org.oblivium.proxy.command.internal.Flag.STALE;
import static org.oblivium.proxy.command.internal.Flag.WHILE_SUBSCRIBED;
import static org.oblivium.proxy.command.internal.Flags.flags;

import org.oblivium.proxy.command.CommandTable;
import org.oblivium.proxy.command.Denial;
import org.oblivium.proxy.command.Errors;
import org.oblivium.proxy.command.Instance;
import org.oblivium.proxy.command.Invocation;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.Session;
import org.oblivium.proxy.command.Users;
import org.oblivium.proxy.command.internal.Category;
import org.oblivium.proxy.command.internal.Dispatch;
import org.oblivium.proxy.command.internal.Flags;
import org.oblivium.proxy.keyspace.Refusal;
import org.oblivium.proxy.text.Text;

public final class ConnectionCommands {
    private static final Flags GREETING_FLAGS = flags(NO_SCRIPT, LOADING, STALE, FAST, NO_AUTH, ALLOW_BUSY);
    private static final Reply WRONG_PASSWORD =
            Reply.error("WRONGPASS invalid username-password pair or user is disabled.");

    private ConnectionCommands() {}

    public static void addTo(CommandTable table) {
        CommandTable.Family rows = table.family("connection", flags(Category.CONNECTION));
        rows.local("ping", -1, flags(FAST, WHILE_SUBSCRIBED), ConnectionCommands::ping);
        rows.local("echo", 2, flags(LOADING, STALE, FAST), call -> Reply.bulk(call.bytes(1)));
        rows.session("select", 2, flags(LOADING, STALE, FAST, Dispatch.SESSION), ConnectionCommands::select);
        rows.session("auth", -2, GREETING_FLAGS.and(HOLDS_SECRETS, Dispatch.SESSION), ConnectionCommands::auth);
        rows.session("hello", -1, GREETING_FLAGS.and(HOLDS_SECRETS, Dispatch.HANDSHAKE), ConnectionCommands::hello);
        rows.session(
                "reset",
                1,
                GREETING_FLAGS.and(NOT_QUEUED, WHILE_SUBSCRIBED, Dispatch.SESSION_RESET),
                ConnectionCommands::reset);
        rows.session(
                "quit",
                -1,
                GREETING_FLAGS.and(NOT_QUEUED, WHILE_SUBSCRIBED, Dispatch.SESSION_RESET),
                ConnectionCommands::quit);
    }

    private static Reply ping(Invocation call) {
        if (call.count() > 2) {
            throw Errors.arity("ping");
        }
        if (call.alone() && call.session().subscribed() && !call.resp3()) {
            return Reply.array(Reply.text("pong"), Reply.text(call.count() == 1 ? "" : call.text(1)));
        }
        return call.count() == 1 ? new Reply.Status("PONG") : Reply.bulk(call.bytes(1));
    }

    private static Reply select(Invocation call) {
        call.session().select(call.database(1));
        return Reply.OK;
    }

    private static Reply auth(Invocation call) {
        if (call.count() > 3) {
            throw Errors.syntax();
        }
        if (call.count() == 2 && call.instance().users().named(Users.DEFAULT).takesAnyPassword()) {
            throw Errors.err("AUTH <password> called without any password configured for the default user. "
                    + "Are you sure your configuration is correct?");
        }
        return logIn(call, call.count() == 2 ? Users.DEFAULT : call.text(1), call.bytes(call.count() - 1))
                ? Reply.OK
                : WRONG_PASSWORD;
    }

    /**
     * Returns whether the password is right. It does not throw a {@link Refusal}, since inside a transaction that would
     * undo the entry in the ACL log.
     */
    private static boolean logIn(Invocation call, String user, byte[] password) {
        if (!call.instance().users().accepts(user, Text.of(password))) {
            Denial denial = new Denial(Denial.Reason.AUTH, "AUTH", 0);
            String context = call.alone() ? "toplevel" : "multi";
            call.forGood(() -> call.instance().denials().add(denial, context, user, call.session()));
            return false;
        }
        call.session().authenticate(user);
        return true;
    }

    private static Reply hello(Invocation call) {
        Session session = call.session();
        long version = call.count() == 1
                ? session.protocol()
                : call.integer(1, Long.MIN_VALUE, Long.MAX_VALUE, "Protocol version is not an integer or out of range");
        if (version != 2 && version != 3) {
            throw new Refusal("NOPROTO unsupported protocol version");
        }

        for (int i = 2; i < call.count(); i++) {
            if (call.option(i).equals("auth") && i + 2 < call.count()) {
                if (!logIn(call, call.text(i + 1), call.bytes(i + 2))) {
                    return WRONG_PASSWORD;
                }
                i += 2;
            } else if (call.option(i).equals("setname") && i + 1 < call.count()) {
                session.rename(ClientCommands.validName(call.text(++i)));
            } else {
                throw Errors.err(
                        "Syntax error in HELLO option '" + Text.quoted(call.bytes(i), Integer.MAX_VALUE) + "'");
            }
        }

        if (call.instance().clients().mustAuthenticate(session)) {
            throw new Refusal("NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO "
                    + "AUTH <user> <pass> option can be used to authenticate the client and select the RESP protocol "
                    + "version at the same time");
        }

        session.speak((int) version);
        return Reply.fields()
                .put("server", "redis")
                .put("version", Instance.REDIS_VERSION)
                .put("proto", version)
                .put("id", session.id())
                .put("mode", "standalone")
                .put("role", "master")
                .put("modules", Reply.EMPTY_ARRAY)
                .toMap();
    }

    private static Reply reset(Invocation call) {
        call.instance().watches().unwatch(call.session());
        call.instance().channels().unsubscribeAll(call.session());
        call.session().reset(call.instance().users().open());
        return new Reply.Status("RESET");
    }

    private static Reply quit(Invocation call) {
        call.session().quit();
        return Reply.OK;
    }
}
