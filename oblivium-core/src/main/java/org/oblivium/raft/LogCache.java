package org.oblivium.raft;

import java.lang.reflect.Field;
import org.apache.ratis.server.raftlog.RaftLog;
import org.apache.ratis.server.raftlog.RaftLogIndex;

/**
 * Lets Ratis drop from memory the segments that it found on disk at the start.
 *
 * <p>Ratis evicts only segments that it knows to be closed on disk, and after a start it assumes that of none past the
 * snapshot until it closes another. A follower that replays its log would so keep all of it, beside the state that it
 * builds. No setting or public method changes that, so this reaches for the field.
 */
final class LogCache {
    private LogCache() {}

    /** {@code index} must be the end of a segment that is closed on disk. */
    static void allowEvictionUpTo(RaftLog log, long index) {
        try {
            ((RaftLogIndex) field(field(log, "fileLogWorker"), "safeCacheEvictIndex")).updateToMax(index, change -> {});
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("this version of Ratis keeps its log in another way", e);
        }
    }

    private static Object field(Object owner, String name) throws ReflectiveOperationException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field.get(owner);
    }
}
