package org.oblivium.journal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.oblivium.crypto.RingSealer;
import org.oblivium.io.DurableFiles;
import org.oblivium.io.Failure;
import org.oblivium.journal.JournalFile.Kind;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes snapshots on a thread of their own, one at a time, and then retires the files that they replace. */
final class Snapshots implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Snapshots.class);

    private final Path folder;
    private final RingSealer sealer;
    private CompletableFuture<?> writing = CompletableFuture.completedFuture(null);
    private volatile long latestBytes;

    Snapshots(Path folder, RingSealer sealer) {
        this.folder = folder;
        this.sealer = sealer;
    }

    /** Applies the latest snapshot, and returns the last commit in it, or 0 if there is none. */
    long recover(Consumer<Iterator<byte[]>> state) throws IOException {
        Files.deleteIfExists(draft());
        List<JournalFile> files = Kind.SNAPSHOT.list(folder);
        if (files.isEmpty()) {
            return 0;
        }
        JournalFile latest = files.get(files.size() - 1);
        SnapshotFile.read(latest.path(), latest.number(), sealer, state);
        latestBytes = Files.size(latest.path());
        return latest.number();
    }

    boolean busy() {
        return !writing.isDone();
    }

    long latestBytes() {
        return latestBytes;
    }

    void start(Image image, long commit) {
        writing = CompletableFuture.runAsync(
                () -> save(image, commit), task -> new Thread(task, "oblivium-snapshot").start());
    }

    private void save(Image image, long commit) {
        try {
            try {
                SnapshotFile.write(draft(), commit, image, sealer);
                JournalFile snapshot = Kind.SNAPSHOT.in(folder, commit);
                Files.move(draft(), snapshot.path(), StandardCopyOption.ATOMIC_MOVE);
                DurableFiles.forceParent(snapshot.path());
                latestBytes = Files.size(snapshot.path());
            } finally {
                Files.deleteIfExists(draft());
            }
            for (JournalFile older : Kind.SNAPSHOT.list(folder)) {
                if (older.number() < commit) {
                    Files.delete(older.path());
                }
            }
            for (JournalFile log : Kind.LOG.list(folder)) {
                if (log.number() <= commit) {
                    Files.move(log.path(), spare(), StandardCopyOption.ATOMIC_MOVE);
                }
            }

        } catch (IOException e) {
            LOG.warn("cannot write a snapshot in {}, so the log is kept: {}", folder, Failure.reason(e));
        }
    }

    /** The last log that a snapshot has replaced. It may not exist. */
    Path spare() {
        return folder.resolve("spare");
    }

    private Path draft() {
        return folder.resolve("snapshot.tmp");
    }

    @Override
    public void close() {
        writing.join();
    }
}
