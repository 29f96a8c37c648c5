package org.oblivium.journal;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.oblivium.crypto.RingSealer;
import org.oblivium.io.DurableFiles;

/** Writes and reads one snapshot. Each chunk is sealed with its place, so a file that is cut short or altered fails. */
public final class SnapshotFile {
    /** A snapshot is forced in steps of this many chunks, so that no commit waits behind all of it. */
    private static final int CHUNKS_PER_FORCE = 256;

    private SnapshotFile() {}

    /** Writes the image as of commit {@code number}, and forces it to disk. */
    public static void write(Path file, long number, Image image, RingSealer sealer) throws IOException {
        try (FileChannel channel = DurableFiles.openEmpty(file)) {
            DurableFiles.write(channel, ByteBuffer.wrap(JournalFile.head()));
            FrameWriter frames = new FrameWriter(channel, sealer);
            AtomicInteger index = new AtomicInteger();
            image.writeTo(chunk -> {
                try {
                    frames.append(number, index.getAndIncrement(), false, chunk);
                    if (index.get() % CHUNKS_PER_FORCE == 0) {
                        frames.force();
                    }
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
            frames.append(number, index.get(), true, new byte[0]);
            frames.force();
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    /** Throws a {@link Failure} if the file is damaged. */
    public static void read(Path file, long number, RingSealer sealer, Consumer<Iterator<byte[]>> state)
            throws IOException {
        try (FrameReader reader = new FrameReader(new JournalFile(JournalFile.Kind.SNAPSHOT, number, file), sealer)) {
            state.accept(reader.streamSnapshot());
        }
    }
}
