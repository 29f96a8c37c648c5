package org.oblivium.proxy.command.internal;

/**
 * Where a group's leader makes its users durable. Each method is called while a command is applied, and its changes
 * enter the same commit as the command's.
 */
public interface UserJournal {
    /** A command has changed the users. */
    void changed();

    /** {@code ACL LOAD} has replaced the users with those in the leader's file. */
    void loaded();

    /** {@code ACL SAVE} has written this text to the leader's file. */
    void saved(String text);
}
