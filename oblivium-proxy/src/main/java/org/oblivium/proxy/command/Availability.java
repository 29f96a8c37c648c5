package org.oblivium.proxy.command;

import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.keyspace.Keyspace;

/**
 * Whether commands can use the keyspace, and the error that they get if they cannot.
 *
 * <p>During an outage a command on keys fails at once. While a migration has frozen the keyspace, it waits. The two can
 * overlap, and each ends by itself. {@link State#mayBecome} lists the legal moves, and any other move throws.
 */
final class Availability {
    enum State {
        /** There is no keyspace: the node is loading, does not lead its group, or could not commit. */
        DETACHED,
        /** Commands run. */
        SERVING,
        /** There is a keyspace, but its store does not answer or the node's leadership is in doubt. */
        INTERRUPTED,
        /** A migration has the keyspace to itself. */
        FROZEN,
        /** A migration has the keyspace to itself, and there is an outage as well. */
        FROZEN_INTERRUPTED;

        /** A new keyspace may be attached in any state. One may be detached only after its commands have been failed. */
        boolean mayBecome(State next) {
            return next == SERVING
                    || switch (this) {
                        case DETACHED -> next == DETACHED;
                        case SERVING -> next == INTERRUPTED || next == FROZEN;
                        case INTERRUPTED -> next == INTERRUPTED || next == FROZEN_INTERRUPTED || next == DETACHED;
                        case FROZEN -> next == FROZEN_INTERRUPTED;
                        case FROZEN_INTERRUPTED -> true;
                    };
        }
    }

    private State state = State.DETACHED;

    /** It is null exactly in {@link State#DETACHED}. */
    private @Nullable Keyspace attached;

    /** It is null exactly in {@link State#SERVING} and {@link State#FROZEN}. */
    private @Nullable Reply outage;

    Availability(Reply untilAttached) {
        outage = untilAttached;
    }

    State state() {
        return state;
    }

    boolean serving() {
        return state == State.SERVING;
    }

    boolean frozen() {
        return state == State.FROZEN || state == State.FROZEN_INTERRUPTED;
    }

    /** The keyspace, or null if there is none or it is frozen. It is still there during an outage. */
    @Nullable
    Keyspace keyspace() {
        return frozen() ? null : attached;
    }

    /** The error for commands on keys, or null if there is no outage. */
    @Nullable
    Reply outage() {
        return outage;
    }

    /** Serves from this keyspace. That ends any outage and any freeze. */
    void attach(Keyspace keyspace) {
        become(State.SERVING);
        attached = keyspace;
        outage = null;
    }

    /** Gives the keyspace up. The error of the last {@link #interrupt} stays in force until the next {@link #attach}. */
    void detach() {
        become(State.DETACHED);
        attached = null;
    }

    /** Begins an outage, or replaces the error of the present one. */
    void interrupt(Reply error) {
        become(
                switch (state) {
                    case DETACHED -> State.DETACHED;
                    case SERVING, INTERRUPTED -> State.INTERRUPTED;
                    case FROZEN, FROZEN_INTERRUPTED -> State.FROZEN_INTERRUPTED;
                });
        outage = error;
    }

    /** Ends the outage, unless there is no keyspace to serve from. */
    void resume() {
        if (state == State.INTERRUPTED || state == State.FROZEN_INTERRUPTED) {
            become(frozen() ? State.FROZEN : State.SERVING);
            outage = null;
        }
    }

    /** Hides the keyspace from commands. No command may be under way. */
    void freeze() {
        become(outage == null ? State.FROZEN : State.FROZEN_INTERRUPTED);
    }

    /** Undoes {@link #freeze}, unless another keyspace has been attached since {@code held} was frozen. */
    void thaw(Keyspace held) {
        if (frozen() && attached == held) {
            become(outage == null ? State.SERVING : State.INTERRUPTED);
        }
    }

    private void become(State next) {
        if (!state.mayBecome(next)) {
            throw new IllegalStateException("the keyspace cannot go from " + state + " to " + next);
        }
        state = next;
    }
}
