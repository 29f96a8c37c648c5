package org.oblivium.io;

import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;

/** Waking a sleeping thread takes as long as a lone client's whole step, so short waits are spent awake. */
public final class ShortWait {
    private static final long NANOS = 100_000;

    private ShortWait() {}

    /** Returns once the future is done, or after 0.1 ms. Other threads that can run get the processor meanwhile. */
    @SuppressWarnings("ThreadPriorityCheck") // Nothing but speed depends on the yield.
    public static void linger(Future<?> future) {
        for (long start = System.nanoTime(); !future.isDone() && System.nanoTime() - start < NANOS; ) {
            Thread.yield();
        }
    }

    /**
     * Returns at a time of {@link System#nanoTime}, or at once if the thread is interrupted. The end of the wait is spent
     * awake, since how late a sleeper wakes depends on how long it slept.
     */
    @SuppressWarnings("ThreadPriorityCheck") // Nothing but speed depends on the yield.
    public static void until(long due) {
        long left = due - System.nanoTime();
        while (left > 0 && !Thread.currentThread().isInterrupted()) {
            if (left > 2 * NANOS) {
                LockSupport.parkNanos(left - 2 * NANOS);
            } else {
                Thread.yield();
            }
            left = due - System.nanoTime();
        }
    }
}
