package org.oblivium.raft;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.DurableFiles;

/**
 * The folder in which Ratis keeps one group's vote and log. Ratis forces those files but not their names, so after a power
 * cut a member could vote twice in a term, or lack a segment whose entries it had acknowledged. This forces the folder
 * whenever the vote file or the open segment is another file than it was the last time.
 */
final class LogFolder implements AutoCloseable {
    private static final String VOTE = "raft-meta";
    private static final String OPEN_SEGMENT = "log_inprogress_\\d{1,18}";
    private static final String CLOSED_SEGMENT = "log_\\d{1,18}-\\d{1,18}";

    /**
     * A file whose name is known to be durable. It is held open, so that the file system cannot give its file key to a
     * later file.
     */
    private record Forced(Path path, @Nullable Object key, FileChannel channel) {
        boolean isCurrent() throws IOException {
            try {
                return Objects.equals(key, keyOf(path));
            } catch (NoSuchFileException renamed) {
                return false;
            }
        }
    }

    private final Path folder;
    private final List<Forced> forced = new ArrayList<>();
    private boolean closed;

    LogFolder(Path folder) {
        this.folder = folder;
    }

    /** Readies the folder for Ratis to read, and returns the last index in its closed segments, or -1 if it has none. */
    long recover() throws IOException {
        for (Path segment : list(OPEN_SEGMENT)) {
            TornEntry.dropFrom(segment);
        }
        // Ratis may have just made this folder, and the group's above it.
        DurableFiles.forceParent(folder);
        DurableFiles.forceParent(requireNonNull(folder.getParent()));
        forceIfChanged();
        return list(CLOSED_SEGMENT).stream()
                .mapToLong(segment -> Long.parseLong(segment.toString().replaceFirst("(?s).*-", "")))
                .max()
                .orElse(-1);
    }

    /**
     * Forces the folder if the vote file or the open segment has been replaced. While neither has, this costs two
     * {@code stat} calls.
     */
    synchronized void forceIfChanged() throws IOException {
        if (closed
                || (forced.size() == 2
                        && forced.get(0).isCurrent()
                        && forced.get(1).isCurrent())) {
            return;
        }
        release();
        List<Path> files = list(OPEN_SEGMENT);
        files.add(folder.resolve(VOTE));
        for (Path file : files) {
            hold(file);
        }
        try {
            DurableFiles.forceParent(folder.resolve(VOTE));
        } catch (IOException e) {
            release();
            throw e;
        }
    }

    /**
     * Remembers a file as forced. One that Ratis replaces meanwhile is left out, so that the next call forces the
     * folder again.
     */
    private void hold(Path file) throws IOException {
        try {
            Object key = keyOf(file);
            Forced held = new Forced(file, key, FileChannel.open(file));
            if (held.isCurrent()) {
                forced.add(held);
            } else {
                held.channel.close();
            }
        } catch (NoSuchFileException renamed) {
            return;
        }
    }

    private List<Path> list(String pattern) throws IOException {
        List<Path> segments = new ArrayList<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(
                folder, file -> file.getFileName().toString().matches(pattern))) {
            files.forEach(segments::add);
        }
        return segments;
    }

    private static @Nullable Object keyOf(Path file) throws IOException {
        return Files.readAttributes(file, BasicFileAttributes.class).fileKey();
    }

    private void release() throws IOException {
        while (!forced.isEmpty()) {
            forced.remove(0).channel.close();
        }
    }

    @Override
    public synchronized void close() throws IOException {
        closed = true;
        release();
    }
}
