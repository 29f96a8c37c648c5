package org.oblivium.proxy.family;

import java.util.List;
import org.oblivium.proxy.command.CommandTable;
import org.oblivium.proxy.family.internal.connection.ClientCommands;
import org.oblivium.proxy.family.internal.connection.ConnectionCommands;
import org.oblivium.proxy.family.internal.connection.PubSub;
import org.oblivium.proxy.family.internal.connection.Transactions;
import org.oblivium.proxy.family.internal.geo.GeoCommands;
import org.oblivium.proxy.family.internal.hash.HashCommands;
import org.oblivium.proxy.family.internal.key.ExpiryCommands;
import org.oblivium.proxy.family.internal.key.Inspection;
import org.oblivium.proxy.family.internal.key.KeyCommands;
import org.oblivium.proxy.family.internal.key.Payloads;
import org.oblivium.proxy.family.internal.key.Sorting;
import org.oblivium.proxy.family.internal.list.ListCommands;
import org.oblivium.proxy.family.internal.script.Scripts;
import org.oblivium.proxy.family.internal.server.AclCommands;
import org.oblivium.proxy.family.internal.server.Administration;
import org.oblivium.proxy.family.internal.server.ConfigCommands;
import org.oblivium.proxy.family.internal.server.Introspection;
import org.oblivium.proxy.family.internal.server.ServerCommands;
import org.oblivium.proxy.family.internal.set.SetCommands;
import org.oblivium.proxy.family.internal.sortedset.MemberRepair;
import org.oblivium.proxy.family.internal.sortedset.SortedSetCommands;
import org.oblivium.proxy.family.internal.stream.StreamCommands;
import org.oblivium.proxy.family.internal.stream.StreamGroups;
import org.oblivium.proxy.family.internal.stream.StreamInfo;
import org.oblivium.proxy.family.internal.string.Bitmaps;
import org.oblivium.proxy.family.internal.string.HyperLogLogCommands;
import org.oblivium.proxy.family.internal.string.StringCommands;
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
