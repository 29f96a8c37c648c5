package org.oblivium.io;

import java.util.concurrent.Future;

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
}
