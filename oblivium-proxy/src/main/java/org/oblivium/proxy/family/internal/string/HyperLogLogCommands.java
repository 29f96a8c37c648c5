package org.oblivium.proxy.family.internal.string;

import static org.oblivium.proxy.command.internal.Flag.DENY_OOM;
import static org.oblivium.proxy.command.internal.Flag.FAST;
import static org.oblivium.proxy.command.internal.Flag.READONLY;
import static org.oblivium.proxy.command.internal.Flag.WRITE;
import static org.oblivium.proxy.command.internal.Flags.flags;

import java.util.List;
import org.oblivium.proxy.command.Command.Keys;
import org.oblivium.proxy.command.CommandTable;
import org.oblivium.proxy.command.Invocation;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.internal.Category;
import org.oblivium.proxy.command.internal.KeyRights;
import org.oblivium.proxy.keyspace.Key;
import org.oblivium.proxy.keyspace.ValueType;

public final class HyperLogLogCommands {
    private HyperLogLogCommands() {}

    public static void addTo(CommandTable table) {
        CommandTable.Family rows = table.family("hyperloglog", flags(Category.HYPERLOGLOG));
        rows.data("pfadd", -2, flags(WRITE, DENY_OOM, FAST), Keys.ONE, HyperLogLogCommands::add);
        rows.data(
                "pfcount",
                -2,
                flags(READONLY),
                Keys.ALL,
                call -> Reply.of(
                        union(call.from(1).stream().map(call::key).toList()).count()));
        rows.data(
                "pfmerge",
                -2,
                flags(WRITE, DENY_OOM, KeyRights.UPDATES_FIRST_READS_REST),
                Keys.ALL,
                HyperLogLogCommands::merge);
    }

    private static Reply add(Invocation call) {
        Key key = call.key(1);
        HyperLogLog sketch = union(List.of(key));
        boolean changed = !key.exists();
        for (byte[] element : call.from(2)) {
            changed |= sketch.add(element);
        }
        if (changed) {
            store(call, key, sketch);
        }
        return Reply.of(changed);
    }

    private static Reply merge(Invocation call) {
        List<Key> keys = call.from(1).stream().map(call::key).toList();
        store(call, keys.get(0), union(keys));
        return Reply.OK;
    }

    private static void store(Invocation call, Key key, HyperLogLog sketch) {
        key.setStringKeepingExpiry(sketch.encode());
        call.announce('$', "pfadd", key);
    }

    private static HyperLogLog union(List<Key> keys) {
        keys.stream()
                .filter(key -> key.type() == ValueType.STRING)
                .map(Key::string)
                .forEach(value -> value.prefetch(0, value.length()));
        HyperLogLog sketch = new HyperLogLog();
        keys.stream().filter(Key::exists).forEach(key -> sketch.merge(key.string()));
        return sketch;
    }
}
