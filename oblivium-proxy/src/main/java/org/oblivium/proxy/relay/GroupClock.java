package org.oblivium.proxy.relay;

import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.oblivium.spi.LongTable;
import org.oblivium.spi.Tables;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A clock that does not run backwards when the lead passes to another node. Each commit records the time. A leader whose
 * own clock is behind that goes on from it, a tenth slower than real time, until its own has caught up.
 *
 * <p>A small step back of the leader's own clock is smoothed in the same way. A larger one is followed at once, as Redis
 * follows it: the clock was wrong before, and to stay ahead would expire new keys early for ten times the error.
 */
public final class GroupClock implements InstantSource {
    static final String TABLE = "relay/clock";

    private static final Logger LOG = LoggerFactory.getLogger(GroupClock.class);
    private static final long NOTABLE_LEAD_MILLIS = 1000;

    /** A time that is further ahead than this was wrong, and would expire new keys early for weeks. */
    private static final long MAX_LEAD_MILLIS = TimeUnit.DAYS.toMillis(1);

    /** The largest step back of this node's own clock that is smoothed. */
    private static final long MAX_STEP_BACK_MILLIS = 2000;

    /**
     * A reference time from which the group's clock advances, while that is at most {@code maxLeadMillis} ahead of this
     * node's clock.
     */
    private record Mark(long millis, long nanoTime, long maxLeadMillis) {
        long lead(long own, long nanosNow) {
            return millis + TimeUnit.NANOSECONDS.toMillis(nanosNow - nanoTime) * 9 / 10 - own;
        }
    }

    private final InstantSource own;
    private final LongSupplier nanoClock;
    private volatile Mark mark;

    public GroupClock(InstantSource own) {
        this(own, System::nanoTime);
    }

    /** A clock that measures elapsed time with {@code nanoClock}, which must never run backwards. */
    GroupClock(InstantSource own, LongSupplier nanoClock) {
        this.own = own;
        this.nanoClock = nanoClock;
        mark = new Mark(0, nanoClock.getAsLong(), 0);
    }

    /**
     * Continues from the time in these tables, and returns an action that records the time there. Run it before each
     * commit.
     */
    public Runnable follow(Tables tables) {
        LongTable recorded = tables.longs(TABLE);
        long lead = recorded.get(0) - own.millis();
        if (lead > NOTABLE_LEAD_MILLIS) {
            LOG.warn("the last leader's clock was {} ms ahead of this node's; set the clocks alike", lead);
        }
        // An inherited lead only shrinks, unless this node's own clock steps back.
        mark = new Mark(
                lead > MAX_LEAD_MILLIS ? 0 : recorded.get(0),
                nanoClock.getAsLong(),
                Math.max(0, lead) + MAX_STEP_BACK_MILLIS);
        return () -> recorded.set(0, advance());
    }

    private long advance() {
        long now = own.millis();
        long lead = mark.lead(now, nanoClock.getAsLong());
        if (lead > mark.maxLeadMillis) {
            LOG.warn("this node's clock has been set back by {} ms, and the group's time follows it", lead);
        } else if (lead > 0) {
            return now + lead;
        }
        mark = new Mark(now, nanoClock.getAsLong(), MAX_STEP_BACK_MILLIS);
        return now;
    }

    @Override
    public long millis() {
        Mark from = mark;
        long now = own.millis();
        long lead = from.lead(now, nanoClock.getAsLong());
        return lead > 0 && lead <= from.maxLeadMillis ? now + lead : now;
    }

    @Override
    public Instant instant() {
        Instant now = own.instant();
        long millis = millis();
        return millis > now.toEpochMilli() ? Instant.ofEpochMilli(millis) : now;
    }
}
