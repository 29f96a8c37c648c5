package org.oblivium.proxy.command;

import org.oblivium.proxy.internal.MemoryBudget;
import org.oblivium.proxy.keyspace.Keyspace;

/** Reports the memory that a keyspace holds to the budget. */
record KeyspaceMemory(Keyspace keyspace) implements MemoryBudget.Tenant {
    @Override
    public long residentBytes() {
        return keyspace.residentBytes();
    }

    @Override
    public long workingBytes() {
        return keyspace.blocks().workingBytes();
    }

    @Override
    public long pinnedBytes() {
        return keyspace.blocks().pinnedBytes();
    }
}
