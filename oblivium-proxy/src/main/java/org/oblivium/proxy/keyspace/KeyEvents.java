package org.oblivium.proxy.keyspace;

/** Hears of changes to keys, in their order, once the command that made them has run for good. */
public interface KeyEvents {
    enum Kind {
        /** The value or the expiry changed. */
        CHANGED,
        CREATED,
        DELETED,
        /** There may be news for a client that waits on the key, though it neither came nor went. */
        SIGNALLED,
        /** Follows {@link #DELETED}. */
        EXPIRED,
        /** Follows {@link #DELETED}. */
        EVICTED
    }

    /** Whether anybody cares. If not, events are not even recorded. */
    boolean wanted();

    void happened(Kind kind, int database, byte[] name);

    void swapped(int first, int second);

    /** The memory of the messages that such an event would send to subscribers. */
    default long messageBytes(Kind kind, int database, byte[] name) {
        return 0;
    }
}
