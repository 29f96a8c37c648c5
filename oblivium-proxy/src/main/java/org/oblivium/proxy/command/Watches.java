package org.oblivium.proxy.command;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.oblivium.proxy.command.internal.HeapBytes;
import org.oblivium.proxy.keyspace.Key;

/** Which clients watch which keys, for {@code WATCH}. */
public final class Watches {
    private final Map<KeyName, Set<Session>> watchers = new HashMap<>();

    Watches() {}

    /** {@code expiresAt} is the key's expiry now; its passing counts as a change even before the key is removed. */
    public void watch(Session session, int database, byte[] name, long expiresAt) {
        KeyName key = new KeyName(database, name);
        watchers.computeIfAbsent(key, unused -> new HashSet<>()).add(session);
        session.memory.namesBytes += session.watched.add(key) ? HeapBytes.ofName(name.length) : 0;
        if (expiresAt != Key.NEVER) {
            session.watchIntactUntil = Math.min(session.watchIntactUntil, expiresAt);
        }
    }

    /** Makes the session's next {@code EXEC} fail, as after a {@code WATCH} that could not be carried out. */
    public void spoil(Session session) {
        session.watchIntactUntil = Long.MIN_VALUE;
    }

    public boolean intact(Session session, long now) {
        return now <= session.watchIntactUntil;
    }

    public void unwatch(Session session) {
        for (KeyName key : session.watched) {
            session.memory.namesBytes -= HeapBytes.ofName(key.name().length());
            watchers.computeIfPresent(
                    key, (unused, sessions) -> sessions.remove(session) && sessions.isEmpty() ? null : sessions);
        }
        session.watched.clear();
        session.watchIntactUntil = Long.MAX_VALUE;
    }

    boolean isEmpty() {
        return watchers.isEmpty();
    }

    void changed(KeyName key) {
        watchers.getOrDefault(key, Set.of()).forEach(session -> session.watchIntactUntil = Long.MIN_VALUE);
    }

    void changedAll(Predicate<KeyName> which) {
        watchers.keySet().stream().filter(which).forEach(this::changed);
    }
}
