package org.oblivium.proxy.command;

import java.util.Comparator;
import java.util.Locale;
import org.oblivium.proxy.keyspace.Refusal;

/**
 * Why a user may not run a command. Redis words this differently for each place that it comes up in.
 *
 * @param object the command's name, the key or the channel
 * @param place which of the command's keys or channels it is
 */
public record Denial(Reason reason, String object, int place) {
    /**
     * Orders denials by how far the check got. Of several selectors' denials, Redis reports the one that got furthest.
     */
    static final Comparator<Denial> BY_PROGRESS =
            Comparator.comparing(Denial::reason).thenComparingInt(Denial::place);

    public enum Reason {
        COMMAND,
        KEY,
        AUTH,
        CHANNEL;

        String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public Reply alone() {
        return Reply.error("NOPERM this user has no permissions to "
                + (reason == Reason.COMMAND
                        ? "run the '" + object + "' command"
                        : "access one of the " + reason.word() + "s used as arguments"));
    }

    public Reply inTransaction() {
        return Reply.error(
                "NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC call."
                        + " This command is no longer allowed for the following reason: no permission to "
                        + switch (reason) {
                            case KEY -> "touch the specified keys";
                            case CHANNEL -> "access one of the channels used as arguments";
                            default -> "execute the command or subcommand";
                        });
    }

    public Refusal inScript() {
        return Errors.err("The user executing the script can't "
                + switch (reason) {
                    case KEY -> "access at least one of the keys mentioned in the command arguments";
                    case CHANNEL -> "publish to the channel mentioned in the command";
                    default -> "run this command or subcommand";
                });
    }

    public Reply inDryRun() {
        return Reply.text("This user has no permissions to " + (reason == Reason.COMMAND ? "run" : "access") + " the '"
                + object.split("\0", 2)[0] + "' " + reason.word());
    }
}
