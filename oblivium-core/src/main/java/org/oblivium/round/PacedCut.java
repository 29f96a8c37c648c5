package org.oblivium.round;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A cut that the beat does not wait for. If a slow command keeps the command thread, the round closes without the cut,
 * and rounds of filling follow until the cut is ready. Both threads race for one flag, so they agree on which happened.
 */
final class PacedCut {
    private final AtomicBoolean decided = new AtomicBoolean();
    private final CompletableFuture<Cut> cut;

    PacedCut(BlockPool pool, boolean snapshot, Executor commandThread) {
        cut = CompletableFuture.supplyAsync(() -> pool.cut(snapshot, this::decide), commandThread);
    }

    /** Waits up to this long, and returns whether the open round must close without the cut. */
    boolean missesItsRound(long nanos) throws InterruptedException {
        return !readyWithin(nanos) && decide();
    }

    boolean readyWithin(long nanos) throws InterruptedException {
        try {
            cut.get(nanos, TimeUnit.NANOSECONDS);
            return true;
        } catch (ExecutionException thrownByJoin) {
            return true;
        } catch (TimeoutException e) {
            return false;
        }
    }

    Cut join() {
        return cut.join();
    }

    private boolean decide() {
        return decided.compareAndSet(false, true);
    }
}
