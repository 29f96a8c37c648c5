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

/** Writes snapshots on a thread of their own, one at a time, and then deletes the files that they replace. */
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
            deleteUpTo(Kind.SNAPSHOT, commit - 1);
            deleteUpTo(Kind.LOG, commit);
        } catch (IOException e) {
            LOG.warn("cannot write a snapshot in {}, so the log is kept: {}", folder, Failure.reason(e));
        }
    }

    private void deleteUpTo(Kind kind, long number) throws IOException {
        for (JournalFile file : kind.list(folder)) {
            if (file.number() <= number) {
                Files.delete(file.path());
            }
        }
    }

    private Path draft() {
        return folder.resolve("snapshot.tmp");
    }

    @Override
    public void close() {
        writing.join();
    }
}
