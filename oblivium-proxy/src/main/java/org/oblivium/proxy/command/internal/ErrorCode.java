package org.oblivium.proxy.command.internal;

import org.oblivium.proxy.command.Reply;

/** The error codes that the proxy itself acts on. A code is the first word of an error, and is part of the protocol. */
public enum ErrorCode {
    CLUSTERDOWN,
    LOADING,
    NOAUTH;

    /** Whether the reply is an error with this code. */
    public boolean matches(Reply reply) {
        return reply instanceof Reply.Failed failed && failed.text().startsWith(name());
    }
}
