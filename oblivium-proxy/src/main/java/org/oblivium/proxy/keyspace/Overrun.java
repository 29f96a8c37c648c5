package org.oblivium.proxy.keyspace;

/** A whole command is past a limit. Unlike a {@link Refusal}, no part of a transaction or script may outlive it. */
public final class Overrun extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Overrun(String reply) {
        super(reply, null, false, false);
    }
}
