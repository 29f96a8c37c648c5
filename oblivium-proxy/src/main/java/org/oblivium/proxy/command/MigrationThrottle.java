package org.oblivium.proxy.command;

import org.oblivium.proxy.keyspace.Keyspace;

/**
 * Limits the accesses that clients may cause while a migration copies the keyspace, so that the copy can catch up with
 * their writes. The limit is on the block service's running total, and the migration raises it as it makes progress.
 */
final class MigrationThrottle {
    private long maxTotalAccesses = Long.MAX_VALUE;

    void limitTo(long totalAccesses) {
        maxTotalAccesses = totalAccesses;
    }

    void lift() {
        maxTotalAccesses = Long.MAX_VALUE;
    }

    /** Whether the limit has been reached, so that no new work may begin. */
    boolean reached(Keyspace keyspace) {
        return keyspace.blocks().totalAccesses() >= maxTotalAccesses;
    }

    /**
     * Whether the connection's next command must wait. A connection that already holds blocks is let through, since its
     * blocks would otherwise stay in memory until the limit is raised.
     */
    boolean holdsBack(Pipeline pipeline, Keyspace keyspace) {
        return reached(keyspace) && !pipeline.holdsBlocks();
    }
}
