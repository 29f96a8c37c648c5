package org.oblivium.proxy.keyspace;

import static java.util.Objects.requireNonNull;

import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import org.jspecify.annotations.Nullable;

/** One use of a key by a command. The key need not exist, and may come and go while this is open. */
public final class Key {
    /** The expiry time of a key that has none. */
    public static final long NEVER = -1;

    private static final int NO_BLOCK = -1;

    final Transaction transaction;

    private final Database database;
    private final byte[] name;
    private final long hash;
    private final int coverBlock;
    private int seenVersion = -1;
    private int slot;
    private @Nullable Entry entry;
    private int firstTouched = NO_BLOCK;
    private @Nullable IntSet alsoTouched;

    Key(Transaction transaction, Database database, byte[] name) {
        this.transaction = transaction;
        this.database = database;
        this.name = name;
        hash = transaction.keyspace.nameHash.of(name);
        Entry found = entry();
        int capacity = transaction.keyspace.blocks.geometry().capacity();
        coverBlock =
                found == null ? (int) ((hash >>> 1) % capacity) : found.blocks().first();
    }

    public boolean exists() {
        return entry() != null;
    }

    public @Nullable ValueType type() {
        Entry found = entry();
        return found == null ? null : found.type();
    }

    /** When the key expires, in Unix milliseconds, or {@link #NEVER}. */
    public long expiresAt() {
        Entry found = entry();
        return found == null ? NEVER : found.expiresAt();
    }

    /** Sets when an existing key expires. A time that is not in the future deletes it. */
    public void expireAt(long moment) {
        if (moment <= transaction.now()) {
            delete();
        } else {
            store(requireNonNull(entry()).expiringAt(moment));
        }
    }

    /** Takes an existing key's expiry away. */
    public void persist() {
        store(requireNonNull(entry()).expiringAt(NEVER));
    }

    /** Returns whether there was a key to delete. */
    public boolean delete() {
        Entry found = entry();
        if (found != null) {
            transaction.remove(database, slot, found);
        }
        return found != null;
    }

    /** Gives this existing key's value and expiry to another key. No block moves. */
    public void moveTo(Key target) {
        Entry moved = requireNonNull(entry());
        transaction.replace(database, slot, moved, null);
        target.overwrite(moved.named(target.name));
    }

    /** Copies this existing key's value and expiry to another key. */
    public void copyTo(Key target) {
        target.setString(string().read());
        if (expiresAt() != NEVER) {
            target.store(requireNonNull(target.entry()).expiringAt(expiresAt()));
        }
    }

    /**
     * The key as a string, which is empty if the key is missing.
     *
     * @throws Refusal if the key holds another type
     */
    public StringValue string() {
        if (exists() && type() != ValueType.STRING) {
            throw Refusal.wrongType();
        }
        return new StringValue(this);
    }

    /** Makes the key a string with no expiry, whatever it was. */
    public void setString(byte[] value) {
        new StringValue(this).replace(value, NEVER);
    }

    /** Makes the key a string, whatever it was, and keeps its expiry. */
    public void setStringKeepingExpiry(byte[] value) {
        new StringValue(this).replace(value, expiresAt());
    }

    byte[] name() {
        return name;
    }

    @Nullable
    Entry entry() {
        if (seenVersion != transaction.version) {
            slot = database.find(name, hash);
            entry = slot == Database.NO_SLOT ? null : transaction.live(database, slot);
            seenVersion = transaction.version;
        }
        return entry;
    }

    /** Stores an entry that has taken over the present one's blocks, or freed them. */
    void store(Entry after) {
        Entry before = entry();
        slot = before == null ? database.freeSlot() : slot;
        transaction.replace(database, slot, before, after);
        entry = after;
        seenVersion = transaction.version;
    }

    /** Stores an entry in place of another value. The key keeps its slot, so a scan does not miss it. */
    void overwrite(Entry after) {
        Entry before = entry();
        if (before != null) {
            transaction.release(before);
        }
        store(after);
    }

    /** Notes that this use of the key touches a block, and returns whether that is news. */
    boolean firstTouch(int block) {
        if (firstTouched == NO_BLOCK) {
            firstTouched = block;
            return true;
        }
        if (block == firstTouched) {
            return false;
        }
        if (alsoTouched == null) {
            alsoTouched = new IntOpenHashSet();
        }
        return alsoTouched.add(block);
    }

    boolean touchedNothing() {
        return firstTouched == NO_BLOCK;
    }

    /** The block that is read if the command needs none, so that a miss or a {@code TTL} looks like any access. */
    int coverBlock() {
        return coverBlock;
    }
}
