package org.oblivium.proxy.relay;

import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.TimeUnit;
import org.oblivium.spi.LongTable;
import org.oblivium.spi.Tables;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A clock that never runs backwards, whichever node leads. Each commit records the time. A leader whose own clock is
 * behind that goes on from it, a tenth slower than real time, until its own has caught up.
 */
public final class GroupClock implements InstantSource {
    static final String TABLE = "relay/clock";

    private static final Logger LOG = LoggerFactory.getLogger(GroupClock.class);
    private static final long NOTABLE_LEAD_MILLIS = 1000;

    /** A time that is further ahead than this was wrong, and would expire new keys early for weeks. */
    private static final long MOST_LEAD_MILLIS = TimeUnit.DAYS.toMillis(1);

    private record Mark(long millis, long nanoTime) {}

    private final InstantSource own;
    private volatile Mark mark = new Mark(0, System.nanoTime());

    public GroupClock(InstantSource own) {
        this.own = own;
    }

    /** Goes on from the time in these tables, and returns what records the time there. Run that before each commit. */
    public Runnable follow(Tables tables) {
        LongTable recorded = tables.longs(TABLE);
        long lead = recorded.get(0) - own.millis();
        if (lead > NOTABLE_LEAD_MILLIS) {
            LOG.warn("the last leader's clock was {} ms ahead of this node's; set the clocks alike", lead);
        }
        mark = new Mark(lead > MOST_LEAD_MILLIS ? 0 : recorded.get(0), System.nanoTime());
        return () -> {
            long now = millis();
            recorded.set(0, now);
            if (now == own.millis()) {
                mark = new Mark(now, System.nanoTime());
            }
        };
    }

    @Override
    public long millis() {
        Mark from = mark;
        return Math.max(
                own.millis(), from.millis + TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - from.nanoTime) * 9 / 10);
    }

    @Override
    public Instant instant() {
        Instant now = own.instant();
        long millis = millis();
        return millis > now.toEpochMilli() ? Instant.ofEpochMilli(millis) : now;
    }
}
