package org.oblivium.proxy.command;

import org.jspecify.annotations.Nullable;

/**
 * Which command has the keyspace to itself, if any.
 *
 * <p>Short commands that have already asked for their blocks still end beside a long one, as they would have done if they
 * had not needed to wait. They can wake a blocked command, which then goes first and keeps all others out.
 */
final class KeyspaceLock {
    private static final int LONG_FETCHES = 3;

    private @Nullable Call claimant;
    private @Nullable Call woken;

    /** The command that has the keyspace now. */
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

    /** Gives the keyspace to the call, unless another has it. */
    void claim(Call call) {
        claimant = isFree() ? call : claimant;
    }

    /** The same for a call that must be tried again, if it keeps finding new blocks missing. */
    void claimIfLong(Call call) {
        if (call.retries() >= LONG_FETCHES) {
            claim(call);
        }
    }

    /** Gives the keyspace to a call that has just been woken. Whoever had it gets it back afterwards. */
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
                && (hasWoken()
                        || (call.fetches() == 0 && call.phase() != Call.Phase.PLANNED)
                        || call.fetches() >= LONG_FETCHES);
    }

    /** Whether the holder is a command of another connection. */
    boolean isHeldOutside(Session session) {
        Call holder = holder();
        return holder != null && holder.session != session;
    }
}
