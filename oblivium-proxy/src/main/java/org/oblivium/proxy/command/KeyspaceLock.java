package org.oblivium.proxy.command;

import org.jspecify.annotations.Nullable;

/**
 * Gives one command the keyspace to itself until it has finished. That happens in two cases:
 *
 * <ul>
 * <li>The accesses under way have reached their bound, and the commands that hold them all need more.
 * <li>The command has just been woken, and no other may take the element that it waited for.
 * </ul>
 *
 * <p>In the first case, short commands that have already asked for their blocks may still finish, as they would
 * have done if they had not needed to wait. They can wake a blocked command, which then goes first and keeps all others
 * out.
 */
final class KeyspaceLock {

    private @Nullable Call claimant;
    private @Nullable Call woken;

    /** The call that holds the lock, or null. */
    @Nullable
    Call holder() {
        return woken != null ? woken : claimant;
    }

    boolean isFree() {
        return holder() == null;
    }

    boolean hasWoken() {
        return woken != null;
    }

    /** Gives the lock to the call, unless another holds it. */
    void claim(Call call) {
        claimant = isFree() ? call : claimant;
    }

    /** Gives the lock to a call that has just been woken. The previous holder gets it back afterwards. */
    void wake(Call call) {
        woken = call;
    }

    void release(Call call) {
        claimant = call == claimant ? null : claimant;
        woken = call == woken ? null : woken;
    }

    /** Whether the call must wait for the holder. */
    boolean shutsOut(Call call) {
        return !isFree()
                && holder() != call
                && (hasWoken() || (call.fetches() == 0 && call.phase() != Call.Phase.PLANNED));
    }

    /** Whether the holder is a command of another connection. */
    boolean isHeldOutside(Session session) {
        Call holder = holder();
        return holder != null && holder.session != session;
    }
}
