package org.oblivium.proxy.upkeep;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.SecureRandom;
import java.util.BitSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.MasterKey;
import org.oblivium.crypto.Sealer;
import org.oblivium.io.DurableFiles;
import org.oblivium.io.Failure;
import org.oblivium.spi.Sealing;

/** All of a store's blocks in a scratch file, sealed under a key that only this object has. Any thread may use it. */
final class Mirror implements BlockSink, AutoCloseable {
    private final Path path;
    private final FileChannel file;
    private final Sealer sealer = MasterKey.generate(new SecureRandom()).sealer("mirror", new SecureRandom());
    private final int slotBytes;
    private final BitSet lost = new BitSet();
    private BitSet written = new BitSet();
    private @Nullable Failure failure;

    /** @throws Failure if the folder's disk has no room for it */
    Mirror(Path folder, int blocks, int blockSize) {
        slotBytes = blockSize + Sealing.OVERHEAD;
        path = folder.resolve("mirror-" + UUID.randomUUID());
        try {
            DurableFiles.createFolder(folder);
            long needed = (long) blocks * slotBytes;
            long room = Files.getFileStore(folder).getUsableSpace();
            // The journal is on the same disk, and must not be crowded out.
            if (needed > room - room / 10) {
                throw new Failure("this needs " + needed + " bytes of scratch space in " + folder
                        + ", and the disk has " + room + " free");
            }
            DurableFiles.openEmpty(path).close();
            file = FileChannel.open(
                    path, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE);
        } catch (IOException e) {
            throw Failure.of("cannot create " + path, e);
        }
    }

    @Override
    public synchronized void put(int block, byte @Nullable [] contents) {
        written.set(block);
        lost.set(block, contents == null);
        try {
            if (contents != null && failure == null) {
                DurableFiles.write(
                        file.position((long) block * slotBytes),
                        ByteBuffer.wrap(sealer.seal(contents, binding(block))));
            }
        } catch (IOException e) {
            failure = Failure.of("cannot write " + path, e);
        }
    }

    /** Returns a block's contents, or null if the block is lost. */
    synchronized byte @Nullable [] get(int block) {
        check();
        if (lost.get(block)) {
            return null;
        }
        try {
            byte[] contents = sealer.open(
                    Channels.newInputStream(file.position((long) block * slotBytes))
                            .readNBytes(slotBytes),
                    binding(block));
            if (contents == null) {
                throw new Failure(path + " has been altered");
            }
            return contents;
        } catch (IOException e) {
            throw Failure.of("cannot read " + path, e);
        }
    }

    /** The blocks that were put since the last call. */
    synchronized BitSet takeWritten() {
        BitSet taken = written;
        written = new BitSet();
        return taken;
    }

    @Override
    public synchronized void check() {
        if (failure != null) {
            throw failure;
        }
    }

    private static byte[] binding(int block) {
        return ByteBuffer.allocate(Integer.BYTES).putInt(block).array();
    }

    @Override
    public synchronized void close() {
        try {
            file.close();
        } catch (IOException e) {
            throw Failure.of("cannot close " + path, e);
        }
    }
}
