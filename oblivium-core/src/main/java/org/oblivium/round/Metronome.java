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

    /** How long a round may wait for something else: a quarter of the time to the next beat, and the rest is for its commit. */
    long spareNanos() {
        return Math.max(intervalNanos / 10, (due - System.nanoTime()) / 4);
    }

    /** Waits for the next beat, and returns false if that is further off than {@code timeout}, having waited that long. */
    boolean await(Duration timeout) throws InterruptedException {
        if (due - System.nanoTime() > 2 * timeout.toNanos()) {
            TimeUnit.NANOSECONDS.sleep(timeout.toNanos());
            return false;
        }
        await();
        return true;
    }

    void await() throws InterruptedException {
        long now = System.nanoTime();
        if (now - due > 0) {
            long skipped = (now - due) / intervalNanos + 1;
            due += skipped * intervalNanos;
            missed.increment((double) skipped);
        }
        while (due - System.nanoTime() > 0) {
            LockSupport.parkNanos(due - System.nanoTime());
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
        }
        due += intervalNanos;
    }
}
