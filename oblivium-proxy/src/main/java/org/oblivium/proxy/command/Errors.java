package org.oblivium.proxy.command;

import java.util.Locale;
import org.oblivium.proxy.keyspace.Refusal;

/** The refusals that many commands share. */
public final class Errors {
    static final Reply INTERNAL =
            Reply.error("ERR internal error; the command changed nothing, and the proxy's log has the details");

    private Errors() {}

    /** A refusal with the code {@code ERR}. */
    public static Refusal err(String message) {
        return new Refusal("ERR " + message);
    }

    public static Refusal syntax() {
        return err("syntax error");
    }

    public static Refusal notAnInteger() {
        return err("value is not an integer or out of range");
    }

    public static Refusal notAFloat() {
        return err("value is not a valid float");
    }

    public static Refusal noSuchKey() {
        return err("no such key");
    }

    public static Refusal arity(String command) {
        return err("wrong number of arguments for '" + command + "' command");
    }

    /** The refusal for a known sub-command whose arguments are wrong. */
    public static Refusal subcommandSyntax(Invocation call) {
        return err("unknown subcommand or wrong number of arguments for '" + call.text(1) + "'. Try "
                + call.text(0).toUpperCase(Locale.ROOT) + " HELP.");
    }
}
