package org.oblivium.proxy.node;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Failure;
import org.oblivium.journal.Journal;
import org.oblivium.round.StoreWatch;
import org.oblivium.store.StoreException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Times the round thread's waits for the store. Before the proxy first serves, a store that keeps failing ends the
 * start. Afterwards the round thread tries for ever, and the command thread asks here when to fail the commands.
 */
final class StoreWaitMonitor implements StoreWatch {
    private static final Logger LOG = LoggerFactory.getLogger(StoreWaitMonitor.class);
    private static final long FIRST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long MAX_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private record Wait(long since, @Nullable String cause) {}

    private final Duration timeout;
    private volatile @Nullable Wait wait;
    private volatile boolean serving;
    private volatile boolean stopping;
    private BooleanSupplier stillLeading = () -> true;
    private long pauseNanos;

    StoreWaitMonitor(Duration timeout) {
        this.timeout = timeout;
    }

    /**
     * Starts a new term, with no wait under way. From now on a failing wait for the store is given up as soon as
     * {@code leading} is false.
     */
    void begin(BooleanSupplier leading) {
        wait = null;
        stillLeading = leading;
    }

    void serving() {
        serving = true;
    }

    void stopping() {
        stopping = true;
    }

    /** Returns the reason to fail commands now, or null while the store is making progress. */
    @Nullable
    String outage() {
        Wait current = wait;
        if (current == null || System.nanoTime() - current.since < timeout.toNanos()) {
            return null;
        }
        return current.cause == null ? "the store has not answered for " + timeout.toSeconds() + " s" : current.cause;
    }

    @Override
    public void waiting() {
        wait = new Wait(System.nanoTime(), null);
        pauseNanos = FIRST_PAUSE_NANOS;
    }

    @Override
    public void failed(StoreException failure) {
        Wait before = requireNonNull(wait);
        String cause = String.valueOf(failure.getMessage());
        wait = new Wait(before.since, cause);
        if (!stillLeading.getAsBoolean()) {
            throw new Journal.Deposed();
        }
        if (stopping || (!serving && outage() != null)) {
            throw new Failure(cause, failure);
        }
        if (serving && !cause.equals(before.cause)) {
            LOG.warn("{}; trying again", cause);
        }
        LockSupport.parkNanos(pauseNanos);
        pauseNanos = Math.min(2 * pauseNanos, MAX_PAUSE_NANOS);
    }

    @Override
    public void answered() {
        if (serving && requireNonNull(wait).cause != null) {
            LOG.info("the store is back");
        }
        wait = null;
    }
}
