package org.oblivium.proxy.command;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.command.internal.HeapBytes;
import org.oblivium.proxy.internal.MemoryBudget;

/** The commands that a client has sent since {@code MULTI}. */
public final class Queued {
    public static final long MOST_BYTES =
            Math.min(512 << 20, Runtime.getRuntime().maxMemory() / 4);

    private static final int WORD_OVERHEAD_BYTES = 24;

    private List<byte[][]> commands = new ArrayList<>();

    private long bytes;
    private long heapBytes;
    private boolean spoiled;
    private boolean writes;

    /** An estimate of the memory that a command's words take. */
    public static long bytes(byte[][] words) {
        long size = 0;
        for (byte[] word : words) {
            size += word.length + WORD_OVERHEAD_BYTES;
        }
        return size;
    }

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

    /** The heap that the kept commands take. */
    long heapBytes() {
        return heapBytes;
    }

    Reply add(Call call, Command command, MemoryBudget budget) {
        if (command.has(Flag.NO_MULTI)) {
            return spoil(Reply.error("ERR Command not allowed inside a transaction"));
        }
        bytes += call.bytes;
        if (bytes > MOST_BYTES) {
            return spoil(Reply.error("ERR the transaction is larger than " + MOST_BYTES + " bytes"));
        }
        if (!spoiled) {
            long more = HeapBytes.ofWords(call.words);
            if (!call.session.memory.mayKeep(more)) {
                return spoil(Reply.error(budget.refusal("open transactions hold too much memory")));
            }
            heapBytes += more;
            commands.add(call.words);
            writes |= command.mayWrite();
        }
        return new Reply.Status("QUEUED");
    }

    /** Adds a command that is still in its pipeline, and whose memory is counted there, in order to plan the transaction. */
    void foresee(Call call) {
        spoiled |= call.command == null || call.command.has(Flag.NO_MULTI);
        commands.add(call.words);
    }

    Reply spoil(Reply error) {
        spoiled = true;
        commands = new ArrayList<>();
        heapBytes = 0;
        return error;
    }
}
