package org.oblivium.proxy.audit.trace;

import java.util.Optional;
import org.oblivium.proxy.command.Command;
import org.oblivium.proxy.command.CommandTable;

/** One command of a trace, with its name and arguments as {@code words}. */
public record TraceLine(long epochSecond, int database, byte[][] words) {
    /**
     * The command, if it names keys and can be replayed alone. A script is left out, because the trace also lists each
     * command that it called.
     */
    public Optional<Command> keyed(CommandTable table) {
        return Optional.ofNullable(table.find(words))
                .filter(command -> command.kind() == Command.Kind.DATA
                        && command.accepts(words.length)
                        && !command.group().equals("scripting")
                        && !command.group().equals("transactions")
                        && !command.keys().of(words).isEmpty());
    }
}
