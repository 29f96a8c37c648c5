package org.oblivium.store;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.DurableFiles;
import org.oblivium.io.Failure;
import org.oblivium.spi.Sealing;
import org.oblivium.spi.StoreNeed;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A row of slots in a preallocated file or on a block device. A label is a slot's position, in its last eight bytes.
 *
 * <p>A batch is not atomic here, and need not be. Its slots are written and forced, and only then the fence. A crash
 * in between leaves the old fence, so the whole batch is sent again from the journal before anything is read. A lock on
 * the file keeps other writers out. Neighbouring slots are read and written in one call.
 */
public final class VolumeStore implements Store {
    private static final Logger LOG = LoggerFactory.getLogger(VolumeStore.class);
    private static final int TRANSFER_BYTES = 1 << 20;

    /** Reading through a gap this small is cheaper than another call, and far cheaper than a seek. */
    private static final int GAP_BYTES = 8 << 10;

    private final Path path;
    private final int slotBytes;
    private final long slots;
    private final ByteBuffer transfer;
    private final ByteBuffer headerBytes = ByteBuffer.allocate(VolumeHeader.BYTES);
    private @Nullable FileChannel channel;
    private VolumeHeader header = VolumeHeader.BLANK;
    private long head;
    private long seeks;

    /**
     * The volume is made at the first write.
     *
     * @throws Failure if the path holds something else, or the volume would not fit
     */
    public VolumeStore(Path path, StoreNeed.Slots need) {
        this.path = path;
        slotBytes = need.payloadBytes() + Sealing.OVERHEAD;
        slots = need.count();
        transfer = ByteBuffer.allocateDirect(Math.max(TRANSFER_BYTES, slotBytes));
        try {
            checkRoom();
        } catch (IOException e) {
            throw Failure.of("cannot use " + describe(), e);
        }
    }

    /** The size of the whole volume. */
    public long bytes() {
        return offset(slots);
    }

    /** How many transfers of slots did not start where the last one ended. The header is left out: it stays cached. */
    public long seeks() {
        return seeks;
    }

    private void checkRoom() throws IOException {
        long present = 0;
        if (Files.exists(path)) {
            try (FileChannel file = FileChannel.open(path)) {
                if (readHeader(file).fence() != null) {
                    return;
                }
                present = file.size();
            }
            if (Files.isRegularFile(path) && present > 0 && headerBytes.get(0) == 0 && !allZero()) {
                throw VolumeHeader.foreign(describe());
            }
        }
        long room = present;
        if (!Files.exists(path) || Files.isRegularFile(path)) {
            Path folder = requireNonNull(path.toAbsolutePath().getParent());
            while (!Files.exists(folder)) {
                folder = requireNonNull(folder.getParent());
            }
            room += Files.getFileStore(folder).getUsableSpace();
        }
        if (bytes() > room) {
            throw new Failure(describe() + " needs " + bytes() + " bytes, and there is room for " + room
                    + "; lower capacity or block-size");
        }
    }

    /** Many disk images start with zeros, so a file that was allocated beforehand must be blank throughout. */
    private boolean allZero() throws IOException {
        byte[] zeros = new byte[TRANSFER_BYTES];
        byte[] chunk = new byte[TRANSFER_BYTES];
        try (InputStream in = Files.newInputStream(path)) {
            for (int count = in.read(chunk); count > 0; count = in.read(chunk)) {
                if (!Arrays.equals(chunk, 0, count, zeros, 0, count)) {
                    return false;
                }
            }
        }
        return true;
    }

    @Override
    public Reading read(byte[] labels) throws StoreException {
        long[] wanted = positions(labels);
        List<byte @Nullable []> found = new ArrayList<>(Collections.nCopies(wanted.length, null));
        try {
            if (channel == null && !Files.exists(path)) {
                header = VolumeHeader.BLANK;
                return new Reading(null, found);
            }
            FileChannel file = channel();
            header = readHeader(file);
            for (int first = 0; first < wanted.length; ) {
                int end = endOfRun(wanted, first, GAP_BYTES / slotBytes);
                long start = offset(wanted[first]);
                transfer.clear().limit((int) (offset(wanted[end - 1] + 1) - start));
                moveHead(start, transfer.limit());
                fill(file, transfer, start);
                for (; first < end; first++) {
                    int at = (int) (offset(wanted[first]) - start);
                    if (at + slotBytes <= transfer.position()) {
                        byte[] object = new byte[slotBytes];
                        transfer.get(at, object);
                        found.set(first, object);
                    }
                }
            }
            return new Reading(header.fence(), found);
        } catch (IOException | Failure e) {
            close();
            throw new StoreException(this, "cannot be read", e);
        }
    }

    @Override
    public void write(Batch batch, byte[] fence) throws StoreException {
        long[] targets = positions(batch.labels());
        if (batch.deleteCount() > 0 || batch.objects().length != (long) targets.length * slotBytes) {
            throw new IllegalArgumentException("a volume takes objects of " + slotBytes + " bytes, and no deletes");
        }
        try {
            FileChannel file = channel();
            if (!Arrays.equals(readHeader(file).fence(), header.fence())) {
                return;
            }
            if (header.fence() == null) {
                allocate(file);
            }
            for (int first = 0; first < targets.length; ) {
                int end = endOfRun(targets, first, -1);
                transfer.clear().put(batch.objects(), first * slotBytes, (end - first) * slotBytes);
                moveHead(offset(targets[first]), transfer.position());
                drain(file, transfer.flip(), offset(targets[first]));
                first = end;
            }
            file.force(false);
            VolumeHeader next = new VolumeHeader(header.sequence() + 1, fence);
            drain(file, next.encode(), next.offset());
            file.force(false);
        } catch (IOException | Failure e) {
            close();
            throw new StoreException(this, "cannot be written", e);
        }
    }

    /** Writes real zeros: a sparse file could run out of room later, and would be laid out in the order of writes. */
    private void allocate(FileChannel file) throws IOException {
        drain(file, VolumeHeader.shape(slotBytes, slots), 0);
        if (Files.isRegularFile(path)) {
            LOG.info("allocating {} bytes for {}", bytes(), describe());
            ByteBuffer zeros = ByteBuffer.allocateDirect(TRANSFER_BYTES);
            for (long at = file.size(); at < bytes(); at += TRANSFER_BYTES) {
                drain(file, zeros.clear().limit((int) Math.min(TRANSFER_BYTES, bytes() - at)), at);
            }
            DurableFiles.forceParent(path);
        }
        file.force(true);
    }

    /** The end of the slots that one transfer can take. A {@code gap} of -1 allows only each slot's successor. */
    private int endOfRun(long[] positions, int first, int gap) {
        int end = first + 1;
        while (end < positions.length) {
            long skipped = positions[end] - positions[end - 1] - 1;
            boolean near = gap < 0 ? skipped == 0 : skipped >= -1 && skipped <= gap;
            if (!near || (positions[end] + 1 - positions[first]) * slotBytes > transfer.capacity()) {
                break;
            }
            end++;
        }
        return end;
    }

    private long[] positions(byte[] labels) {
        ByteBuffer in = ByteBuffer.wrap(labels);
        long[] positions = new long[labels.length / LABEL_BYTES];
        Arrays.setAll(positions, i -> Objects.checkIndex(in.getLong(i * LABEL_BYTES + Long.BYTES), slots));
        return positions;
    }

    private long offset(long slot) {
        return VolumeHeader.BYTES + slot * slotBytes;
    }

    private void moveHead(long start, int length) {
        seeks += start == head ? 0 : 1;
        head = start + length;
    }

    private VolumeHeader readHeader(FileChannel file) throws IOException {
        fill(file, headerBytes.clear(), 0);
        Arrays.fill(headerBytes.array(), headerBytes.position(), VolumeHeader.BYTES, (byte) 0);
        return VolumeHeader.parse(headerBytes.array(), slotBytes, slots, describe());
    }

    /** Reads until the buffer is full or the volume ends. */
    private static void fill(FileChannel file, ByteBuffer buffer, long start) throws IOException {
        int count = 0;
        while (count >= 0 && buffer.hasRemaining()) {
            count = file.read(buffer, start + buffer.position());
        }
    }

    private static void drain(FileChannel file, ByteBuffer buffer, long start) throws IOException {
        while (buffer.hasRemaining()) {
            file.write(buffer, start + buffer.position());
        }
    }

    private FileChannel channel() throws IOException {
        if (channel == null) {
            if (!Files.exists(path)) {
                DurableFiles.createFolder(requireNonNull(path.toAbsolutePath().getParent()));
                DurableFiles.openEmpty(path).close();
            }
            channel = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE);
            if (!lock(channel)) {
                throw new IOException("another proxy is using it");
            }
        }
        return channel;
    }

    private static boolean lock(FileChannel file) throws IOException {
        try {
            return file.tryLock() != null;
        } catch (OverlappingFileLockException heldInThisProcess) {
            return false;
        }
    }

    @Override
    public boolean positional() {
        return true;
    }

    @Override
    public String describe() {
        return "the volume " + path;
    }

    @Override
    public void close() {
        try {
            if (channel != null) {
                channel.close();
            }
        } catch (IOException e) {
            LOG.warn("cannot close {}: {}", describe(), Failure.reason(e));
        }
        channel = null;
    }

    /** A device only loses its header. Its slots are noise without their keys, which go with the journal. */
    @Override
    public void erase() throws StoreException {
        try {
            if (Files.isRegularFile(path)) {
                close();
                Files.delete(path);
            } else if (Files.exists(path)) {
                drain(channel(), ByteBuffer.allocate(VolumeHeader.BYTES), 0);
                channel().force(true);
            }
        } catch (IOException e) {
            throw new StoreException(this, "cannot be erased", e);
        }
    }
}
