package org.oblivium.proxy.relay;

import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.relay.Message.Attach;
import org.oblivium.proxy.relay.Message.Attached;
import org.oblivium.proxy.relay.Message.Detach;

/**
 * Which hub an {@link Uplink} is attached to, and the handshake that gets it there: the uplink sends {@link Attach}, and
 * the hub answers {@link Attached}. {@link Status#mayBecome} lists the legal moves, and any other move throws.
 */
final class UplinkState {
    /** With the 1.2 s in which a leader's silence is noticed, this keeps the wait for an error under 5 s. */
    private static final long LEADER_TIMEOUT_NANOS = TimeUnit.MILLISECONDS.toNanos(2500);

    /** No hub announces this number, so it makes the next {@link #choose} attach anew. */
    private static final long STALE_TERM = -1;

    enum Status {
        /** No hub is chosen. Commands wait, and on a router they fail once the leader time-out has passed. */
        UNATTACHED,
        /** A hub has been asked, and has not answered yet. Commands wait. */
        ATTACHING,
        /** A leader serves the commands. */
        LED,
        /** A leader takes the commands, but has said that its store is down. */
        LED_IN_OUTAGE,
        /** No leader came within the time-out, so this node's own hub takes the commands, and fails those on keys. */
        FALLBACK;

        boolean mayBecome(Status next) {
            return switch (this) {
                case UNATTACHED, FALLBACK -> next == ATTACHING;
                case ATTACHING -> next != LED_IN_OUTAGE;
                case LED, LED_IN_OUTAGE -> next != FALLBACK;
            };
        }

        boolean led() {
            return this == LED || this == LED_IN_OUTAGE;
        }

        boolean attached() {
            return led() || this == FALLBACK;
        }
    }

    private final Origin origin;
    private final LongSupplier nanoClock;
    private volatile Status status = Status.UNATTACHED;

    /** It is null exactly while the status is {@link Status#UNATTACHED}. */
    private @Nullable HubContact hub;

    /** The leader term in which the hub was asked to serve, or 0 for the fallback. */
    private long term;

    /** Counts the handshakes that have been begun. The last one's number names the attachment. */
    private long attempts;

    private long leaderlessSince;

    UplinkState(Origin origin, LongSupplier nanoClock) {
        this.origin = origin;
        this.nanoClock = nanoClock;
        // A node that has never had a leader answers with errors at once.
        leaderlessSince = nanoClock.getAsLong() - LEADER_TIMEOUT_NANOS;
    }

    /** Any thread may ask. */
    Status status() {
        return status;
    }

    @Nullable
    HubContact hub() {
        return hub;
    }

    /** The number of the attachment in force, or 0 if there is none. */
    long attachment() {
        return status.attached() ? attempts : 0;
    }

    /** Whether there has been no leader for so long that commands should get errors. */
    boolean timedOut() {
        return !status.led() && nanoClock.getAsLong() - leaderlessSince >= LEADER_TIMEOUT_NANOS;
    }

    /**
     * Turns to the leader's hub, or to this node's own after the time-out, unless that is already the chosen one.
     *
     * @param leader the hub that announces the highest leader term, if any leads
     * @param home null on a router
     */
    void choose(@Nullable HubContact leader, @Nullable HubContact home) {
        HubContact next = leader == null && timedOut() ? home : leader;
        if (next == hub && (next == null || next.announced.number() == term)) {
            return;
        }
        if (status.led()) {
            leaderlessSince = nanoClock.getAsLong();
        }
        if (hub != null && hub.wire != null) {
            hub.send(new Detach());
        }
        become(next == null ? Status.UNATTACHED : Status.ATTACHING);
        hub = next;
        if (next != null) {
            term = next.announced.number();
            next.send(new Attach(term, ++attempts, origin));
        }
    }

    /** A hub ends all its attachments whenever it announces, even if the term is the same. Call {@link #choose} next. */
    void announcedBy(HubContact contact) {
        if (contact == hub) {
            term = STALE_TERM;
        }
    }

    /** Takes the chosen hub's answer, and returns whether it completes the present handshake and not an earlier one. */
    boolean complete(Attached answer) {
        if (answer.attachment() != attempts) {
            return false;
        }
        become(term == 0 ? Status.FALLBACK : Status.LED);
        return true;
    }

    /** Takes the leader's word on whether its store is down. */
    void leaderReports(boolean outage) {
        if (status.led()) {
            become(outage ? Status.LED_IN_OUTAGE : Status.LED);
        }
    }

    private void become(Status next) {
        if (!status.mayBecome(next)) {
            throw new IllegalStateException("an uplink cannot go from " + status + " to " + next);
        }
        status = next;
    }
}
