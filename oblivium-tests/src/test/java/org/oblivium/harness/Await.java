package org.oblivium.harness;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Waits for something that must come about. The limit is far above any honest delay, and is no measure of speed. */
public final class Await {
    private static final Duration LIMIT = Duration.ofSeconds(Long.getLong("oblivium.patience", 120));

    private Await() {}

    public static void until(String what, BooleanSupplier condition) {
        long deadline = System.nanoTime() + LIMIT.toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - deadline > 0) {
                throw new AssertionError("gave up waiting until " + what);
            }
            pause(20);
        }
    }

    public static void pause(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}
