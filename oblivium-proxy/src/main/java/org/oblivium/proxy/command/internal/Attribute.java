package org.oblivium.proxy.command.internal;

/** One fact about a command, as it is written in the command's row. {@link Flags} collects them. */
public sealed interface Attribute permits Flag, Category, KeyRights, Dispatch {}
