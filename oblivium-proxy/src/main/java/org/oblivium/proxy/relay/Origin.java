package org.oblivium.proxy.relay;

import java.security.SecureRandom;

/**
 * Identifies the process whose clients an uplink forwards.
 *
 * @param incarnation a random number that tells this uplink from every other, including those of earlier starts
 * @param role the {@code raft_role} that {@code INFO} reports to its clients when another node leads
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
