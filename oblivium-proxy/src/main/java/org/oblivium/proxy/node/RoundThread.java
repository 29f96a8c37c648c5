package org.oblivium.proxy.node;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.oblivium.io.Failure;
import org.oblivium.journal.Journal;
import org.oblivium.round.RoundDriver;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs rounds until it is told to stop. When a commit fails, as on a full disk, memory may be ahead of the journal. So
 * all state is dropped and rebuilt from the journal, again and again until that works, and commands get the cause.
 */
final class RoundThread implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(RoundThread.class);
    private static final Duration IDLE_CHECK = Duration.ofMillis(100);
    private static final Duration REOPEN_PAUSE = Duration.ofSeconds(1);

    /** The rest of the proxy. */
    interface Owner {
        Journal newJournal();

        /** Recovers the state, and hands the keyspace to the command thread. */
        RoundDriver open(Journal journal);

        /** The keyspace must not be used again. */
        void failed(String cause);
    }

    private final Owner owner;
    private final CompletableFuture<Boolean> started = new CompletableFuture<>();
    private volatile boolean running = true;
    private String lastCause = "";

    RoundThread(Owner owner) {
        this.owner = owner;
    }

    /** Completes when commands can first be served. */
    CompletableFuture<Boolean> started() {
        return started;
    }

    void stop() {
        running = false;
    }

    @Override
    public void run() {
        while (running) {
            try {
                serve();
            } catch (Failure failure) {
                if (!started.isDone()) {
                    throw failure;
                }
                String cause = String.valueOf(failure.getMessage());
                if (!cause.equals(lastCause)) {
                    LOG.error("{}", cause);
                }
                lastCause = cause;
                owner.failed(cause);
                LockSupport.parkNanos(running ? REOPEN_PAUSE.toNanos() : 0);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                return;
            }
        }
    }

    private void serve() throws InterruptedException {
        try (Journal journal = owner.newJournal()) {
            RoundDriver driver = owner.open(journal);
            if (!started.complete(true)) {
                LOG.info("the state was rebuilt from the journal; serving again");
            }
            while (running) {
                driver.step(IDLE_CHECK);
            }
            driver.settle();
        }
    }
}
