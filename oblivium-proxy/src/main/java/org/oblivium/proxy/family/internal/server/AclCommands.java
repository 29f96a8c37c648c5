package org.oblivium.proxy.family.internal.server;

import static org.oblivium.proxy.command.internal.Flag.ADMIN;
import static org.oblivium.proxy.command.internal.Flag.CHANGES_USERS;
import static org.oblivium.proxy.command.internal.Flag.HOLDS_SECRETS;
import static org.oblivium.proxy.command.internal.Flag.LOADING;
import static org.oblivium.proxy.command.internal.Flag.NO_SCRIPT;
import static org.oblivium.proxy.command.internal.Flag.STALE;
import static org.oblivium.proxy.command.internal.Flags.flags;

import java.util.HexFormat;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.oblivium.proxy.command.Command;
import org.oblivium.proxy.command.CommandTable;
import org.oblivium.proxy.command.Denial;
import org.oblivium.proxy.command.DenialLog;
import org.oblivium.proxy.command.Errors;
import org.oblivium.proxy.command.Invocation;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.Session;
import org.oblivium.proxy.command.SharedChanges;
import org.oblivium.proxy.command.Users;
import org.oblivium.proxy.command.internal.Dispatch;
import org.oblivium.proxy.command.internal.Flags;
import org.oblivium.proxy.text.Text;
import org.oblivium.spi.SettingException;
import org.slf4j.LoggerFactory;

/** {@code ACL}. On a single node a change lasts until the proxy stops, unless it is saved to the file. A group commits it. */
public final class AclCommands {
    private static final Flags PLAIN = flags(NO_SCRIPT, LOADING, STALE);
    private static final Flags ADMIN_ONLY = flags(ADMIN, NO_SCRIPT, LOADING, STALE);
    private static final int MAX_PASSWORD_BITS = 4096;

    private AclCommands() {}

    public static void addTo(CommandTable table) {
        CommandTable.Family rows = table.family("server", Flags.NONE);
        rows.container("acl");
        rows.local("acl|cat", -2, PLAIN, AclCommands::categories);
        rows.local("acl|genpass", -2, PLAIN, AclCommands::newPassword);
        rows.local("acl|whoami", 2, PLAIN, call -> Reply.text(call.session().user()));
        rows.local("acl|users", 2, ADMIN_ONLY, call -> texts(call.instance().users().names().stream()));
        rows.local(
                "acl|list",
                2,
                ADMIN_ONLY,
                call -> texts(call.instance().users().print().lines()));
        rows.local("acl|getuser", 3, ADMIN_ONLY, AclCommands::describe);
        rows.local("acl|dryrun", -4, ADMIN_ONLY, AclCommands::dryRun);
        rows.local("acl|log", -2, ADMIN_ONLY, AclCommands::log);
        rows.local("acl|save", 2, ADMIN_ONLY.and(CHANGES_USERS, Dispatch.CONFIGURE_ALL), AclCommands::save);
        rows.session(
                "acl|setuser",
                -3,
                ADMIN_ONLY.and(CHANGES_USERS, HOLDS_SECRETS, Dispatch.CONFIGURE_ALL),
                AclCommands::set);
        rows.session("acl|deluser", -3, ADMIN_ONLY.and(CHANGES_USERS, Dispatch.CONFIGURE_ALL), AclCommands::delete);
        rows.session(
                "acl|load",
                2,
                ADMIN_ONLY.and(CHANGES_USERS, Dispatch.CONFIGURE_ALL),
                call -> change(call, users -> users.load(storage(call).read()), SharedChanges::keepLoadedUsers));
    }

    private static Reply set(Invocation call) {
        return change(
                call,
                users -> users.change(
                        call.text(2), call.from(3).stream().map(Text::of).toList()));
    }

    private static Reply delete(Invocation call) {
        Set<String> names = call.from(2).stream().map(Text::of).collect(Collectors.toSet());
        if (names.contains(Users.DEFAULT)) {
            throw Errors.err("The 'default' user cannot be removed");
        }
        names.retainAll(call.instance().users().names());
        change(call, users -> names.forEach(users::delete));
        return Reply.of(names.size());
    }

    private static Reply change(Invocation call, Consumer<Users> change) {
        return change(call, change, SharedChanges::keepUsers);
    }

    /**
     * Changes the users. The attempt may be rolled back, so the change has an undo, and clients are closed only once it
     * is applied.
     */
    private static Reply change(Invocation call, Consumer<Users> change, BiConsumer<SharedChanges, Users> keep) {
        Users users = call.instance().users();
        call.onRollback(users.checkpoint());
        refusing(() -> change.accept(users));
        call.forGood(() -> {
            keep.accept(call.instance().shared(), users);
            for (Session session : call.instance().clients().all()) {
                if (session == call.session() && users.mustLeave(session)) {
                    session.quit();
                } else if (users.mustLeave(session)) {
                    session.connection().abort();
                }
            }
        });
        return Reply.OK;
    }

    /**
     * A write to a file cannot be undone. So inside a transaction this only checks that the file is writable, and
     * writes it when the transaction is applied.
     */
    private static Reply save(Invocation call) {
        Users.Storage file = storage(call);
        String text = call.instance().users().print();
        if (call.alone()) {
            refusing(() -> file.write(text));
            call.forGood(() -> call.instance().shared().usersSaved(text));
            return Reply.OK;
        }
        refusing(() -> file.checkWritable(text));
        call.forGood(() -> {
            try {
                file.write(text);
                call.instance().shared().usersSaved(text);
            } catch (SettingException e) {
                LoggerFactory.getLogger(AclCommands.class)
                        .error("ACL SAVE in a transaction failed: {}", e.getMessage());
            }
        });
        return Reply.OK;
    }

    private static Users.Storage storage(Invocation call) {
        return call.instance()
                .host()
                .userStorage()
                .orElseThrow(
                        () -> Errors.err(
                                "This Redis instance is not configured to use an ACL file. Set aclfile to keep users between starts."));
    }

    private static void refusing(Runnable action) {
        try {
            action.run();
        } catch (SettingException e) {
            throw Errors.err(String.valueOf(e.getMessage()));
        }
    }

    private static Reply describe(Invocation call) {
        Users users = call.instance().users();
        return users.names().contains(call.text(2)) ? users.named(call.text(2)).reply() : Reply.NULL;
    }

    private static Reply dryRun(Invocation call) {
        Users users = call.instance().users();
        byte[][] words = call.from(3).toArray(byte[][]::new);
        Command command = call.instance().commands().find(words);
        if (!users.names().contains(call.text(2))) {
            throw Errors.err("User '" + call.text(2) + "' not found");
        } else if (command == null) {
            throw Errors.err("Command '" + Text.quoted(words[0], Integer.MAX_VALUE) + "' not found");
        } else if (!command.accepts(words.length)) {
            throw Errors.arity(command.name());
        }
        Denial denial = users.named(call.text(2)).check(command, words);
        return denial == null ? Reply.OK : denial.inDryRun();
    }

    private static Reply categories(Invocation call) {
        if (!hasArgument(call)) {
            return texts(Command.CATEGORIES.stream());
        } else if (!Command.CATEGORIES.contains(call.option(2))) {
            throw Errors.err("Unknown category '" + Text.quoted(call.bytes(2), 128) + "'");
        }
        return texts(call.instance().commands().all().stream()
                .filter(command -> command.allCategories().contains(call.option(2)))
                .map(Command::name));
    }

    private static Reply newPassword(Invocation call) {
        long bits = hasArgument(call) ? call.integer(2) : 256;
        if (bits <= 0 || bits > MAX_PASSWORD_BITS) {
            throw Errors.err(
                    "ACL GENPASS argument must be the number of bits for the output password, a positive number up to "
                            + MAX_PASSWORD_BITS);
        }
        byte[] bytes = new byte[MAX_PASSWORD_BITS / Byte.SIZE];
        call.instance().random().nextBytes(bytes);
        return Reply.text(HexFormat.of().formatHex(bytes).substring(0, (int) (bits + 3) / 4));
    }

    private static Reply log(Invocation call) {
        if (hasArgument(call) && call.option(2).equals("reset")) {
            DenialLog denials = call.instance().denials();
            call.onRollback(denials.clearUndoably());
            // The denials of earlier commands in a transaction are only added at its end.
            call.forGood(denials::clear);
            return Reply.OK;
        }
        return Reply.array(call.instance().denials().latest(hasArgument(call) ? Math.max(0, call.integer(2)) : 10));
    }

    private static boolean hasArgument(Invocation call) {
        if (call.count() > 3) {
            throw Errors.subcommandSyntax(call);
        }
        return call.count() == 3;
    }

    private static Reply texts(Stream<String> items) {
        return Reply.array(items.map(Reply::text).toList());
    }
}
