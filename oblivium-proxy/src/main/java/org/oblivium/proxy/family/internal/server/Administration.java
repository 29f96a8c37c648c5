package org.oblivium.proxy.family.internal.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.oblivium.proxy.command.Command;
import org.oblivium.proxy.command.Command.Keys;
import org.oblivium.proxy.command.CommandTable;
import org.oblivium.proxy.command.Denial;
import org.oblivium.proxy.command.Errors;
import org.oblivium.proxy.command.Invocation;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.text.Text;

/** The commands about saving, replicas and slow commands, and those that make no sense here. */
public final class Administration {
    private static final String ADMIN = "admin loading stale";

    private Administration() {}

    public static void addTo(CommandTable table) {
        CommandTable.Family rows = table.family("server", "");
        rows.container("oblivium");
        Map.of("cluster", -3, "backup", 2, "verify", 2, "migrate", -2, "task", 2, "fetch", 4, "cancel", 3)
                .entrySet()
                .stream()
                .sorted(Map.Entry.comparingByKey())
                .forEach(row -> rows.session(
                        "oblivium|" + row.getKey(),
                        row.getValue(),
                        "admin noscript loading stale no_multi skip_slowlog",
                        Administration::operate));
        rows.local("oblivium|may-multi", 2, "noscript loading stale fast no_auth no_multi", Administration::mayBegin);

        rows.container("slowlog");
        rows.local("slowlog|get", -2, ADMIN, Administration::slowCommands);
        rows.local(
                "slowlog|len",
                2,
                ADMIN,
                call -> Reply.of(call.instance().slowLog().entries().size()));
        rows.local("slowlog|reset", 2, ADMIN, call -> {
            call.onRollback(call.instance().slowLog().clearUndoably());
            return Reply.OK;
        });
        // Each of these waits for a commit, after which all that came before it is on disk.
        rows.data("save", 1, "admin noscript no_async_loading no_multi", Keys.NONE, call -> Reply.OK);
        rows.data(
                "bgsave",
                -1,
                "admin noscript no_async_loading",
                Keys.NONE,
                call -> new Reply.Status("Background saving started"));
        rows.data(
                "bgrewriteaof",
                1,
                "admin noscript no_async_loading",
                Keys.NONE,
                call -> new Reply.Status("Background append only file rewriting started"));
        rows.local(
                "lastsave",
                1,
                "loading stale fast @admin @dangerous",
                call -> Reply.of(call.instance().now() / 1000));
        rows.local(
                "role",
                1,
                "noscript loading stale fast @admin @dangerous",
                call -> Reply.array(Reply.text("master"), Reply.of(0), Reply.EMPTY_ARRAY));
        table.family("generic", "@connection").data("wait", 3, "noscript", Keys.NONE, Administration::awaitReplicas);

        refuse(
                table,
                "replicaof slaveof sync psync replconf failover",
                "it has no Redis replicas; its data is in the store behind it");
        refuse(table, "module", "modules need Redis's own memory");
        refuse(table, "migrate", "it would send values in the clear; use DUMP and RESTORE");
        refuse(table, "debug pfdebug pfselftest latency lolwut", "it is about Redis's own internals");
        refuse(table, "monitor", "it would copy every key and value to another client");

        for (String name : List.of("cluster", "asking", "readonly", "readwrite")) {
            table.family(Command.REFUSED, "")
                    .local(name, -1, "", call -> Reply.error("ERR This instance has cluster support disabled"));
        }
    }

    /** A router asks this before it gathers a transaction. */
    private static Reply mayBegin(Invocation call) {
        byte[][] multi = {Text.bytes("multi")};
        Denial denial = call.denial(call.instance().commands().resolve(multi), multi, "toplevel");
        return denial == null ? Reply.OK : denial.alone();
    }

    /** The sub-commands of the {@code oblivium} program send these. */
    private static Reply operate(Invocation call) {
        List<String> words =
                call.from(2).stream().map(word -> new String(word, UTF_8)).toList();
        return new Reply.Pending(call.instance().host().operate(call.option(1), words));
    }

    private static void refuse(CommandTable table, String names, String reason) {
        for (String name : names.split(" ", -1)) {
            table.family(Command.REFUSED, "")
                    .local(
                            name,
                            -1,
                            "admin noscript",
                            call -> Reply.error(
                                    "ERR Oblivium has no " + name.toUpperCase(Locale.ROOT) + ": " + reason));
        }
    }

    /** There are no replicas, so a wait for any lasts until its timeout, as it would in Redis. */
    private static Reply awaitReplicas(Invocation call) {
        long replicas = call.integer(1);
        call.integer(2, "timeout is not an integer or out of range");
        call.integer(2, 0, Long.MAX_VALUE, "timeout is negative");
        long timeout = call.integer(2, 0, Long.MAX_VALUE - call.transaction().now(), "timeout is out of range");
        return replicas > 0 && call.alone()
                ? new Reply.Blocked(List.of(), type -> false, timeout, Reply.of(0))
                : Reply.of(0);
    }

    private static Reply slowCommands(Invocation call) {
        if (call.count() > 3) {
            throw Errors.subcommandSyntax(call);
        }
        long count = call.count() == 3
                ? call.integer(2, -1, Long.MAX_VALUE, "count should be greater than or equal to -1")
                : 10;
        return Reply.array(call.instance().slowLog().entries().stream()
                .limit(count < 0 ? Long.MAX_VALUE : count)
                .toList());
    }
}
