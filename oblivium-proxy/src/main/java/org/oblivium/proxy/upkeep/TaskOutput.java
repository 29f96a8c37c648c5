package org.oblivium.proxy.upkeep;

import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Failure;

/** Bytes that a task makes and its client fetches, piece by piece. Few are held, so the task goes at the client's pace. */
final class TaskOutput {
    private static final int PIECES_AHEAD = 4;
    private static final long TIMEOUT_SECONDS = 60;

    private final BlockingQueue<byte[]> pieces = new ArrayBlockingQueue<>(PIECES_AHEAD);
    private final Runnable check;
    private volatile @Nullable String ending;
    private long fetched = -1;
    private byte[] last = {};

    TaskOutput(Runnable check) {
        this.check = check;
    }

    /** Adds a piece, which must not be empty. */
    void add(byte[] piece) {
        try {
            for (long waited = 0; !pieces.offer(piece, 1, TimeUnit.SECONDS); waited++) {
                check.run();
                if (waited == TIMEOUT_SECONDS) {
                    throw new Failure("nothing has been fetched for " + TIMEOUT_SECONDS + " s");
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Failure.of("stopped waiting for the client", e);
        }
    }

    /** Ends the output. {@code error} is empty if the task has succeeded. */
    void end(String error) {
        ending = error;
    }

    /** The piece of this number, an empty one if it is not ready, or null after the last. The latest may be asked again. */
    synchronized byte @Nullable [] fetch(long number) {
        if (number == fetched) {
            return last;
        } else if (number != fetched + 1) {
            throw new Failure("the next piece is number " + (fetched + 1));
        }
        String ended = ending;
        if (ended != null && !ended.isEmpty()) {
            throw new Failure(ended);
        }
        try {
            byte[] piece = pieces.poll(ended == null ? 100 : 0, TimeUnit.MILLISECONDS);
            if (piece == null) {
                return ended == null ? new byte[0] : null;
            }
            fetched++;
            last = piece;
            return piece;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Failure.of("stopped waiting for the task", e);
        }
    }
}
