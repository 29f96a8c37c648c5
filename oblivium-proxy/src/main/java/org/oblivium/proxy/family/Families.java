package org.oblivium.proxy.family;

import org.oblivium.proxy.command.CommandTable;

/** Builds the command table. */
public final class Families {
    private Families() {}

    public static CommandTable table() {
        CommandTable table = new CommandTable();
        StringCommands.addTo(table);
        KeyCommands.addTo(table);
        ExpiryCommands.addTo(table);
        ConnectionCommands.addTo(table);
        ClientCommands.addTo(table);
        ServerCommands.addTo(table);
        ConfigCommands.addTo(table);
        Introspection.addTo(table);
        return table;
    }
}
