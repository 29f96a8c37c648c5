package org.oblivium.proxy.command;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The commands that a client has sent since {@code MULTI}. */
public final class Queued {
    static final long MOST_BYTES = 512 << 20;

    private final List<byte[][]> commands = new ArrayList<>();
    private final long mostBytes = Math.min(MOST_BYTES, Runtime.getRuntime().maxMemory() / 4);
    private long bytes;
    private boolean spoiled;
    private boolean writes;

    public List<byte[][]> commands() {
        return Collections.unmodifiableList(commands);
    }

    /** Whether a command was refused, so that {@code EXEC} must run none. */
    public boolean spoiled() {
        return spoiled;
    }

    boolean writes() {
        return writes;
    }

    Reply add(Call call, Command command) {
        if (command.has("no_multi")) {
            return spoil(Reply.error("ERR Command not allowed inside a transaction"));
        }
        bytes += call.bytes;
        if (bytes > mostBytes) {
            return spoil(Reply.error("ERR the transaction is larger than " + mostBytes + " bytes"));
        }
        if (!spoiled) {
            commands.add(call.words);
            writes |= command.mayWrite();
        }
        return new Reply.Status("QUEUED");
    }

    Reply spoil(Reply error) {
        spoiled = true;
        commands.clear();
        return error;
    }
}
