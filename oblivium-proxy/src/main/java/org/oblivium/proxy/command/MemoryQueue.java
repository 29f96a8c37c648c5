package org.oblivium.proxy.command;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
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

    /** One call's place in the queue. */
    static final class Place {
        /** The room that the call waits for. */
        long wantedBytes;

        private final long ticket;
        private long bestRoom;
        private long lastProgress;

        private Place(long ticket) {
            this.ticket = ticket;
        }

        /** Notes the room that there is now, and returns whether it has not grown for too long. */
        boolean timedOut(long room, long now) {
            if (room > bestRoom) {
                bestRoom = room;
                lastProgress = now;
            }
            return now - lastProgress > TIMEOUT_NANOS;
        }
    }

    private final Map<Call, Place> places = new HashMap<>();

    /** The places of the calls that have not stepped aside. The first has the turn. */
    private final NavigableSet<Place> ready = new TreeSet<>(Comparator.comparingLong(place -> place.ticket));

    private long tickets;

    boolean isEmpty() {
        return places.isEmpty();
    }

    /** The call's place, or null if it is not in the queue. */
    @Nullable
    Place placeOf(Call call) {
        return places.isEmpty() ? null : places.get(call);
    }

    /** Returns the call's place. A call that has none gets the last. */
    Place join(Call call) {
        Place place = places.computeIfAbsent(call, unused -> new Place(tickets++));
        ready.add(place);
        return place;
    }

    /** Takes the place back if its call had stepped aside, and returns whether it has the turn. */
    boolean claimTurn(Place place) {
        ready.add(place);
        return ready.first() == place;
    }

    /** Lets the calls behind this one pass, until it next claims its turn. */
    void stepAside(Call call) {
        Place place = placeOf(call);
        if (place != null) {
            ready.remove(place);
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
