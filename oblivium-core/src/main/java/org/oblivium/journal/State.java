package org.oblivium.journal;

import java.util.Iterator;
import java.util.List;

/**
 * All journaled state, in two groups so that two threads can work without locks. One commit holds the changes of both.
 */
public final class State {
    private final List<TableGroup> groups = List.of(new TableGroup(0), new TableGroup(1));

    /** The tables of the thread that runs commands: the directory and the dirty blocks. */
    public TableGroup front() {
        return groups.get(0);
    }

    /** The tables of the thread that runs rounds: the scheme's and the driver's. */
    public TableGroup back() {
        return groups.get(1);
    }

    /** Applies a commit or a snapshot. */
    public void apply(Iterator<byte[]> chunks) {
        ChunkReader in = new ChunkReader(chunks);
        TableGroup group = front();
        while (in.hasMore()) {
            int op = in.getByte();
            int number = in.getByte();
            if (op == Op.GROUP) {
                group = groups.get(number);
            } else {
                group.replay(op, number, in);
            }
        }
    }
}
