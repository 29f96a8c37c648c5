package org.oblivium.proxy.relay;

import java.security.SecureRandom;

/**
 * The process whose clients an uplink carries.
 *
 * @param incarnation drawn at random for each uplink
 * @param role what {@code INFO} should say that it is, unless it leads
 */
public record Origin(long incarnation, String node, String role, int port, long pid) {
    public static Origin here(String node, String role, int port) {
        return new Origin(
                new SecureRandom().nextLong(),
                node,
                role,
                port,
                ProcessHandle.current().pid());
    }
}
