package org.oblivium.proxy.command;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.proxy.text.Text;

/** Blocks commands such as {@code BLPOP}, and wakes them in the order that {@link Waiters} keeps. */
final class BlockedCalls {
    private final Instance instance;
    private final Availability availability;
    private final KeyspaceLock lock;

    BlockedCalls(Instance instance, Availability availability, KeyspaceLock lock) {
        this.instance = instance;
        this.availability = availability;
        this.lock = lock;
    }

    /** Makes the call wait for its keys. It must hold no memory and no lock, and gives up its blocks. */
    void block(Call call, Reply.Blocked blocked) {
        if (call.blockedOn() == null) {
            instance.waiters().add(call, blocked.keys());
        }
        call.block(blocked, instance.now());
    }

    /** Stops listing a call that has finished or has been dropped. */
    void forget(Call call) {
        if (call.blockedOn() != null) {
            instance.waiters().remove(call);
        }
    }

    /**
     * The next blocked call that can go on, or null if there is none for now. If the turn has an ending, that is the
     * call's reply. Otherwise the call has been woken and holds the lock, so that no other command can take what it
     * waited for, and the caller must run it.
     */
    Waiters.@Nullable Turn nextTurn() {
        while (!lock.hasWoken() && availability.serving()) {
            Waiters.Turn turn = instance.waiters().nextTurn();
            if (turn == null) {
                return null;
            }
            Keyspace keyspace = requireNonNull(availability.keyspace());
            Call call = turn.call();
            KeyName key = turn.key();
            if (key == null) {
                // A time-out tells the client that its keys stayed empty. That is a fact about the keyspace, so the
                // reply takes a lease and waits for a commit like any other.
                call.footprint(keyspace);
                return turn;
            }
            byte[] name = Text.bytes(key.name());
            if (requireNonNull(call.blockedOn()).wakesFor().test(keyspace.typeOf(key.database(), name))) {
                call.wake(name);
                lock.wake(call);
                return turn;
            }
        }
        return null;
    }
}
