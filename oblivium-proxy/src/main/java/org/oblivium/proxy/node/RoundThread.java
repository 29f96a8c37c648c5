package org.oblivium.proxy.node;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Failure;
import org.oblivium.journal.Journal;
import org.oblivium.round.RoundDriver;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs rounds whenever this node has the journal, until it is told to stop. When a commit fails, as on a full disk or
 * when another node has come to lead, memory may be ahead of the journal. So all state is dropped and rebuilt from the
 * journal, again and again until that works.
 */
final class RoundThread implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RoundThread.class);
    private static final Duration IDLE_CHECK = Duration.ofMillis(100);
    private static final Duration LEADERSHIP_CHECK = Duration.ofMillis(10);
    private static final Duration REOPEN_PAUSE = Duration.ofSeconds(1);
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(3);

    /** The rest of the proxy. */
    interface Owner extends AutoCloseable {
        /** Null while another node leads. */
        @Nullable
        Journal newJournal();

        /** Recovers the state, and hands its blocks to the command thread. */
        RoundDriver open(Journal journal);

        /** The driver for the next step. */
        default RoundDriver next(RoundDriver driver, Journal journal) {
            return driver;
        }

        /** The blocks must not be used again. The cause is empty if that is only because another node leads. */
        void failed(String cause);

        @Override
        void close();
    }

    private final Owner owner;
    private final BooleanSupplier started;
    private final StoreWaitMonitor storeWaits;
    private final Thread thread;
    private volatile boolean running = true;
    private String lastCause = "";

    /** Until the node has {@code started}, a failure stops it. */
    RoundThread(NodeContext node, Owner owner, StoreWaitMonitor storeWaits, BooleanSupplier started) {
        this.owner = owner;
        this.storeWaits = storeWaits;
        this.started = started;
        thread = new Thread(() -> node.guard(this::run), "oblivium-rounds");
    }

    void start() {
        thread.start();
    }

    private void run() {
        try (owner) {
            while (running) {
                try {
                    serve();
                } catch (Journal.Deposed e) {
                    owner.failed("");
                    LockSupport.parkNanos(LEADERSHIP_CHECK.toNanos());
                } catch (Failure failure) {
                    if (!started.getAsBoolean()) {
                        throw failure;
                    }
                    report(String.valueOf(failure.getMessage()));
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void report(String cause) {
        if (running && !cause.equals(lastCause)) {
            LOG.error("{}", cause);
        }
        lastCause = cause;
        owner.failed(cause);
        LockSupport.parkNanos(running ? REOPEN_PAUSE.toNanos() : 0);
    }

    private void serve() throws InterruptedException {
        try (Journal journal = owner.newJournal()) {
            if (journal == null) {
                LockSupport.parkNanos(LEADERSHIP_CHECK.toNanos());
                return;
            }
            try {
                drive(journal);
            } finally {
                // An interrupt has done its work by now, and must not keep the journal and the stores from closing.
                Thread.interrupted();
            }
        }
    }

    private void drive(Journal journal) throws InterruptedException {
        RoundDriver driver = owner.open(journal);
        if (!lastCause.isEmpty()) {
            LOG.info("the state was rebuilt from the journal; serving again");
            lastCause = "";
        }
        while (running) {
            if (!journal.writable()) {
                throw new Journal.Deposed();
            }
            driver.step(IDLE_CHECK);
            driver = owner.next(driver, journal);
        }
        driver.settle();
    }

    /**
     * A thread that still waits for the store is interrupted, and one that even then goes on is left behind. That is no
     * worse than a crash, which loses nothing: the state folder closes the journal before it gives up its lock.
     */
    @Override
    public void close() {
        running = false;
        storeWaits.stopping();
        try {
            thread.join(STOP_TIMEOUT.toMillis());
            thread.interrupt();
            thread.join(STOP_TIMEOUT.toMillis());
        } catch (InterruptedException e) {
            thread.interrupt();
            Thread.currentThread().interrupt();
        }
    }
}
