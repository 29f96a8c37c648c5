package org.oblivium.store;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.oblivium.io.Failure;

/** Keeps the replies that are on their way within a limit, since a store drops a client that leaves too much unread. */
final class ReplyWindow {
    private record Expected(Future<?> reply, long bytes) {}

    /** From this size on, a dropped connection may be due to a limit on replies. */
    private static final int LARGE_BYTES = 1 << 20;

    private final RequestLimit limit;
    private final Runnable flush;
    private final Deque<Expected> expected = new ArrayDeque<>();
    private long expectedBytes;

    /** {@code flush} sends the commands that are still buffered. */
    ReplyWindow(RequestLimit limit, Runnable flush) {
        this.limit = limit;
        this.flush = flush;
    }

    /** Waits until a reply of this size fits, or nothing else is outstanding. */
    void makeRoom(long bytes, long timeoutSeconds) throws InterruptedException, TimeoutException {
        while (!expected.isEmpty()
                && (expected.getFirst().reply.isDone() || expectedBytes + bytes > limit.maxBytes())) {
            Expected oldest = expected.removeFirst();
            expectedBytes -= oldest.bytes;
            if (!oldest.reply.isDone()) {
                flush.run();
                try {
                    oldest.reply.get(timeoutSeconds, TimeUnit.SECONDS);
                } catch (ExecutionException error) {
                    // The read that owns this reply reports the error, or follows it if it is a redirection.
                }
            }
        }
    }

    void add(Future<?> reply, long bytes) {
        expected.add(new Expected(reply, bytes));
        expectedBytes += bytes;
    }

    /** What to say of a store whose connection has failed. One that limits its replies drops it without a word. */
    String problem(Exception cause) {
        boolean dropped = Failure.reason(cause).matches("(?i).*(connection (closed|disconnected|reset)|broken pipe).*");
        return dropped && expectedBytes >= LARGE_BYTES
                ? "failed during a large read (if it limits its replies, lower backend-max-request-size)"
                : "failed";
    }

    void clear() {
        expected.clear();
        expectedBytes = 0;
    }
}
