package org.oblivium.proxy.family.internal.key;

import static org.oblivium.proxy.command.internal.Flag.FAST;
import static org.oblivium.proxy.command.internal.Flag.READONLY;
import static org.oblivium.proxy.command.internal.Flag.WRITE;
import static org.oblivium.proxy.command.internal.Flags.flags;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.oblivium.proxy.command.Command.Keys;
import org.oblivium.proxy.command.CommandTable;
import org.oblivium.proxy.command.Errors;
import org.oblivium.proxy.command.Invocation;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.internal.Category;
import org.oblivium.proxy.family.internal.common.Lifetime;
import org.oblivium.proxy.keyspace.Key;
import org.oblivium.proxy.text.Text;

public final class ExpiryCommands {
    private ExpiryCommands() {}

    public static void addTo(CommandTable table) {
        CommandTable.Family rows = table.family("generic", flags(Category.KEYSPACE));
        rows.data("expire", -3, flags(WRITE, FAST), Keys.ONE, call -> expire(call, Lifetime.EX));
        rows.data("pexpire", -3, flags(WRITE, FAST), Keys.ONE, call -> expire(call, Lifetime.PX));
        rows.data("expireat", -3, flags(WRITE, FAST), Keys.ONE, call -> expire(call, Lifetime.EXAT));
        rows.data("pexpireat", -3, flags(WRITE, FAST), Keys.ONE, call -> expire(call, Lifetime.PXAT));
        rows.data("ttl", 2, flags(READONLY, FAST), Keys.ONE, call -> report(call, Lifetime.EX));
        rows.data("pttl", 2, flags(READONLY, FAST), Keys.ONE, call -> report(call, Lifetime.PX));
        rows.data("expiretime", 2, flags(READONLY, FAST), Keys.ONE, call -> report(call, Lifetime.EXAT));
        rows.data("pexpiretime", 2, flags(READONLY, FAST), Keys.ONE, call -> report(call, Lifetime.PXAT));
        rows.data("persist", 2, flags(WRITE, FAST), Keys.ONE, ExpiryCommands::persist);
    }

    private static Reply expire(Invocation call, Lifetime lifetime) {
        Set<String> conditions = conditions(call);
        long moment = lifetime.moment(call, 2);
        Key key = call.key(1);
        long current = key.expiresAt();
        boolean expires = current != Key.NEVER;
        boolean applies = key.exists()
                && !conditions.contains(expires ? "nx" : "xx")
                && (!conditions.contains("gt") || (expires && moment > current))
                && (!conditions.contains("lt") || !expires || moment < current);
        if (applies) {
            key.expireAt(moment);
            call.announce('g', key.exists() ? "expire" : "del", key);
        }
        return Reply.of(applies);
    }

    private static Set<String> conditions(Invocation call) {
        Set<String> conditions = new HashSet<>();
        for (int i = 3; i < call.count(); i++) {
            if (!List.of("nx", "xx", "gt", "lt").contains(call.option(i))) {
                throw Errors.err("Unsupported option " + Text.quoted(call.bytes(i), Integer.MAX_VALUE));
            }
            conditions.add(call.option(i));
        }
        if (conditions.contains("nx") && conditions.size() > 1) {
            throw Errors.err("NX and XX, GT or LT options at the same time are not compatible");
        }
        if (conditions.contains("gt") && conditions.contains("lt")) {
            throw Errors.err("GT and LT options at the same time are not compatible");
        }
        return conditions;
    }

    private static Reply report(Invocation call, Lifetime lifetime) {
        Key key = call.key(1);
        key.glance();
        if (!key.exists()) {
            return Reply.of(-2);
        }
        return Reply.of(key.expiresAt() == Key.NEVER ? -1 : lifetime.express(call, key.expiresAt()));
    }

    private static Reply persist(Invocation call) {
        Key key = call.key(1);
        boolean expires = key.expiresAt() != Key.NEVER;
        if (expires) {
            key.persist();
            call.announce('g', "persist", key);
        }
        return Reply.of(expires);
    }
}
