package org.oblivium.round;

import io.micrometer.core.instrument.Counter;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Keeps rounds on a fixed grid of times. A round that overruns makes the next skip a beat, and not shift the grid. */
final class Metronome {
    private final long intervalNanos;
    private final Counter missed;
    private long due = System.nanoTime();

    Metronome(Duration interval, Counter missed) {
        intervalNanos = interval.toNanos();
        this.missed = missed;
    }

    /** Waits for the next beat, and returns false if that is further off than {@code patience}, having waited that long. */
    boolean await(Duration patience) throws InterruptedException {
        long now = System.nanoTime();
        if (now - due > 0) {
            long skipped = (now - due) / intervalNanos + 1;
            due += skipped * intervalNanos;
            missed.increment((double) skipped);
        }
        if (due - now > 2 * patience.toNanos()) {
            TimeUnit.NANOSECONDS.sleep(patience.toNanos());
            return false;
        }
        while (due - System.nanoTime() > 0) {
            LockSupport.parkNanos(due - System.nanoTime());
        }
        due += intervalNanos;
        return true;
    }
}
