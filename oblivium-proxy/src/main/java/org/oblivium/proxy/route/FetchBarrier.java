package org.oblivium.proxy.route;

import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Command;
import org.oblivium.proxy.command.internal.Flag;

/**
 * Holds a client's commands back while an earlier one that needs several fetches has no reply.
 *
 * <p>A command behind such a command pays for its accesses twice if both are on the same shard, and once if they are
 * not. The size of an epoch would then show the store whether their keys share a shard. A command that has waited here
 * pays once on any shard. Commands of the same name are let through, since they make their fetches together.
 */
final class FetchBarrier {

    private final Router router;

    /**
     * The barrier is needed only with ORAM shards. Without them the store sees which shard each access is for anyway.
     */
    private final boolean needed;

    private String awaitedName = "";
    private @Nullable Route awaited;

    FetchBarrier(Router router) {
        this.router = router;
        needed = router.home() == Router.NO_HOME
                && router.uplinks().size() > 1
                && router.view().topology().shape().back() > 0;
    }

    boolean holds(byte[][] words) {
        Command command = awaited == null ? null : find(words);
        return command != null && !command.name().equals(awaitedName);
    }

    void sent(byte[][] words, Route route) {
        Command command = needed ? find(words) : null;
        if (command != null && takesSeveralFetches(command)) {
            awaitedName = command.name();
            awaited = route;
        }
    }

    /** Replies come in the order of the commands, so the last command that is awaited is also the last to be answered. */
    @SuppressWarnings("ReferenceEquality") // Two routes can be equal, and only this one is meant.
    void answered(Route route) {
        if (route == awaited) {
            awaited = null;
        }
    }

    private @Nullable Command find(byte[][] words) {
        return words.length == 0 ? null : router.commands().find(words);
    }

    private static boolean takesSeveralFetches(Command command) {
        return command.has(Flag.CHAINED_FETCHES) && !command.has(Flag.SINGLE_FETCH);
    }
}
