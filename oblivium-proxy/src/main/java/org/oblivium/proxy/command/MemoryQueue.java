package org.oblivium.proxy.command;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The calls that need much memory, in the order in which they first ran out of it. One at a time has the turn.
 *
 * <p>A call that waits for anything else, such as a locked key, steps aside and keeps its place. The call that it waits for
 * may be behind it here, and neither would ever go on if it kept the turn.
 */
final class MemoryQueue {
    /**
     * How long a call waits in its turn while the room does not grow. It is longer than a socket waits before it closes a
     * client that does not read, since closing that client frees memory.
     */
    private static final long TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(8);

    /** The room counts as growing only by more than this share of it, since other clients' traffic makes it jitter. */
    private static final int MIN_GROWTH_DIVISOR = 64;

    private static final long NEVER = Long.MIN_VALUE;

    /** One call's place in the queue. */
    static final class Place {
        /** The room that the call waits for. */
        private long wantedBytes;

        private final long ticket;

        /** When it joined, moved on by the time for which it has waited for other things. */
        private long joined;

        private long pausedAt = NEVER;
        private long bestRoom;

        /** How long it has waited in its turn since the room last grew, and when that was last added to. */
        private long waitedNanos;

        private long lastCounted = NEVER;

        private Place(long ticket, long joined) {
            this.ticket = ticket;
            this.joined = joined;
        }

        boolean fits(long room) {
            return room >= wantedBytes;
        }

        private void pause(long now) {
            pausedAt = pausedAt == NEVER ? now : pausedAt;
            lastCounted = NEVER;
        }

        private void resume(long now) {
            joined += pausedAt == NEVER ? 0 : now - pausedAt;
            pausedAt = NEVER;
        }
    }

    private final LongSupplier nanoClock;
    private final Map<Call, Place> places = new HashMap<>();

    /** The places of the calls that have not stepped aside. The first has the turn. */
    private final NavigableSet<Place> ready = new TreeSet<>(Comparator.comparingLong(place -> place.ticket));

    private long tickets;

    /** When a call last waited out a whole turn, and the most room that it saw. */
    private long shortageAt = NEVER;

    private long shortageRoom;

    MemoryQueue(LongSupplier nanoClock) {
        this.nanoClock = nanoClock;
    }

    /** Whether no call wants the turn. Those that have stepped aside do not count. */
    boolean isIdle() {
        return ready.isEmpty();
    }

    /** The call's place, or null if it is not in the queue. */
    @Nullable
    Place placeOf(Call call) {
        return places.isEmpty() ? null : places.get(call);
    }

    /** Makes the call wait for this much room. A call that has no place gets the last. */
    void await(Call call, long wantedBytes) {
        Place place = places.computeIfAbsent(call, unused -> new Place(tickets++, nanoClock.getAsLong()));
        place.wantedBytes = wantedBytes;
        ready.add(place);
    }

    /** Notes that an attempt of the call had enough memory. */
    void fitted(Call call) {
        Place place = placeOf(call);
        if (place != null) {
            place.wantedBytes = 0;
            place.waitedNanos = 0;
            place.pause(nanoClock.getAsLong());
        }
    }

    /** Takes the place back if its call had stepped aside, and returns whether it has the turn. */
    boolean claimTurn(Place place) {
        ready.add(place);
        place.resume(nanoClock.getAsLong());
        boolean first = ready.first() == place;
        place.lastCounted = first ? place.lastCounted : NEVER;
        return first;
    }

    /**
     * Notes the room that there is in the call's turn, and returns whether it has waited long enough. If an earlier call has just
     * waited in vain, and this one wants more than there ever was in that turn, its time counts from when it joined.
     */
    boolean timedOut(Place place, long room) {
        long now = nanoClock.getAsLong();
        place.waitedNanos += place.lastCounted == NEVER ? 0 : now - place.lastCounted;
        place.lastCounted = now;
        if (room > place.bestRoom + place.bestRoom / MIN_GROWTH_DIVISOR) {
            place.bestRoom = room;
            place.waitedNanos = 0;
        }
        if (place.waitedNanos > TIMEOUT_NANOS) {
            shortageAt = now;
            shortageRoom = place.bestRoom;
            return true;
        }
        boolean recent = shortageAt != NEVER && now - shortageAt <= TIMEOUT_NANOS;
        return recent && !place.fits(shortageRoom) && now - place.joined > TIMEOUT_NANOS;
    }

    /** Lets the calls behind this one pass, until it next claims its turn. */
    void stepAside(Call call) {
        Place place = placeOf(call);
        if (place != null) {
            ready.remove(place);
            place.pause(nanoClock.getAsLong());
        }
    }

    /** Removes the call, if it is in the queue. */
    void leave(Call call) {
        Place place = places.isEmpty() ? null : places.remove(call);
        if (place != null) {
            ready.remove(place);
        }
    }
}
