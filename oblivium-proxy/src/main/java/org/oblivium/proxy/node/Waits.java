package org.oblivium.proxy.node;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waits, for a limited time, for a condition that only another thread may test. */
final class Waits {
    private Waits() {}

    /** Returns once the condition, which is tested on {@code thread}, holds or the time is up. */
    static void until(Duration limit, Executor thread, BooleanSupplier condition) {
        long deadline = System.nanoTime() + limit.toNanos();
        while (System.nanoTime() - deadline < 0
                && !CompletableFuture.supplyAsync(condition::getAsBoolean, thread)
                        .join()) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
        }
    }
}
