package org.oblivium.proxy.family;

import java.util.List;
import org.oblivium.proxy.command.CommandTable;
import org.oblivium.proxy.keyspace.Item;
import org.oblivium.proxy.keyspace.PagedMap;
import org.oblivium.proxy.keyspace.ValueType;

/** Builds the command table. */
public final class Families {
    private Families() {}

    public static CommandTable table() {
        CommandTable table = new CommandTable();
        StringCommands.addTo(table);
        KeyCommands.addTo(table);
        ListCommands.addTo(table);
        HashCommands.addTo(table);
        SetCommands.addTo(table);
        SortedSetCommands.addTo(table);
        StreamCommands.addTo(table);
        StreamGroups.addTo(table);
        StreamInfo.addTo(table);
        Bitmaps.addTo(table);
        HyperLogLogCommands.addTo(table);
        GeoCommands.addTo(table);
        Sorting.addTo(table);
        Payloads.addTo(table);
        Inspection.addTo(table);
        Transactions.addTo(table);
        PubSub.addTo(table);
        Scripts.addTo(table);
        Administration.addTo(table);

        ExpiryCommands.addTo(table);
        ConnectionCommands.addTo(table);
        ClientCommands.addTo(table);
        ServerCommands.addTo(table);
        ConfigCommands.addTo(table);
        AclCommands.addTo(table);
        Introspection.addTo(table);
        return table;
    }

    /** The rule for {@link org.oblivium.proxy.keyspace.Keyspace#repairMembers}. */
    public static List<Item> repairedItems(ValueType type, PagedMap collection) {
        return MemberRepair.items(type, collection);
    }
}
