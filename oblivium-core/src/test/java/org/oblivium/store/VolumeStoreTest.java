package org.oblivium.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.oblivium.spi.StoreNeed;

class VolumeStoreTest {
    private static final StoreNeed.Slots NEED = new StoreNeed.Slots(4064, 600, true);
    private static final int SLOT_BYTES = 4096;
    private static final byte[] NONE = {};

    @TempDir
    Path folder;

    @Test
    void keepsWhatWasWrittenWhateverTheGapsAndRepeats() throws Exception {
        SplittableRandom random = new SplittableRandom(1);
        byte[][] expected = new byte[(int) NEED.count()][SLOT_BYTES];
        for (int turn = 0; turn < 20; turn++) {
            try (VolumeStore store = open()) {
                long[] slots = random.longs(1 + random.nextInt(900), 0, NEED.count())
                        .sorted()
                        .toArray();
                Reading reading = store.read(labels(slots));
                assertThat(reading.fence()).isEqualTo(turn == 0 ? null : new byte[] {(byte) turn});
                byte[] objects = new byte[slots.length * SLOT_BYTES];
                random.nextBytes(objects);
                Batch batch = new Batch(labels(slots), objects, NONE);
                for (int i = 0; turn > 0 && i < slots.length; i++) {
                    assertThat(Arrays.equals(reading.objects().get(i), expected[(int) slots[i]]))
                            .isTrue();
                }
                for (int i = 0; i < slots.length; i++) {
                    expected[(int) slots[i]] = batch.object(i);
                }
                store.write(batch, new byte[] {(byte) (turn + 1)});
                assertThat(Files.size(file())).isEqualTo(store.bytes());
            }
        }
    }

    @Test
    void neighboursCostOneSeek() throws Exception {
        try (VolumeStore store = fenced(1)) {
            store.read(labels(LongStream.range(10, 590).toArray()));
            assertThat(store.seeks()).isOne();
            store.read(labels(0, 100, 200));
            assertThat(store.seeks()).isEqualTo(4);
        }
    }

    @Test
    void aTornFenceLeavesTheOneBeforeIt() throws Exception {
        for (int fences = 2; fences <= 3; fences++) {
            Files.deleteIfExists(file());
            fenced(fences).close();
            overwrite(new VolumeHeader(fences, null).offset() + 9, new byte[] {99});
            try (VolumeStore store = open()) {
                assertThat(store.read(NONE).fence()).containsExactly(fences - 1);
            }
        }
    }

    @Test
    void aFileThatWasCutShortLacksItsLastSlots() throws Exception {
        try (VolumeStore store = fenced(1);
                FileChannel channel = FileChannel.open(file(), StandardOpenOption.WRITE)) {
            channel.truncate(store.bytes() - 1);
            assertThat(store.read(labels(598, 599)).objects()).containsExactly(new byte[SLOT_BYTES], null);
        }
    }

    @Test
    void aSecondWriterIsKeptOut() throws Exception {
        try (VolumeStore first = fenced(1);
                VolumeStore second = open()) {
            assertThatThrownBy(() -> second.read(NONE)).hasMessageContaining("another proxy is using it");
            assertThat(first.read(NONE).fence()).containsExactly(1);
        }
    }

    @Test
    void otherDataIsNeverOverwrittenButABlankFileIsTaken() throws Exception {
        Files.writeString(file(), "a thesis");
        assertThatThrownBy(this::open).hasMessageContaining("holds other data");
        Files.write(file(), new byte[100_000]);
        open().close();
        overwrite(99_999, new byte[] {1});
        assertThatThrownBy(this::open).hasMessageContaining("holds other data");
    }

    @Test
    void anotherShapeOrANewerFormatIsRefused() throws Exception {
        fenced(1).close();
        assertThatThrownBy(() -> new VolumeStore(file(), new StoreNeed.Slots(4064, 601, true)))
                .hasMessageContaining("another scheme or geometry");
        overwrite(19, new byte[] {2});
        assertThatThrownBy(this::open).hasMessageContaining("format version 2");
    }

    @Test
    void aVolumeThatWouldNotFitIsRefusedBeforeAnythingIsMade() {
        assertThatThrownBy(() -> new VolumeStore(file(), new StoreNeed.Slots(1 << 20, 1L << 32, true)))
                .hasMessageContaining("there is room for");
        assertThat(file()).doesNotExist();
    }

    private Path file() {
        return folder.resolve("volume");
    }

    private VolumeStore open() {
        return new VolumeStore(file(), NEED);
    }

    private VolumeStore fenced(int times) throws StoreException {
        VolumeStore store = open();
        for (int fence = 1; fence <= times; fence++) {
            store.read(NONE);
            store.write(Batch.EMPTY, new byte[] {(byte) fence});
        }
        return store;
    }

    private void overwrite(long offset, byte[] bytes) throws IOException {
        try (FileChannel channel = FileChannel.open(file(), StandardOpenOption.WRITE)) {
            channel.write(ByteBuffer.wrap(bytes), offset);
        }
    }

    private static byte[] labels(long... slots) {
        ByteBuffer labels = ByteBuffer.allocate(slots.length * Store.LABEL_BYTES);
        Arrays.stream(slots).forEach(slot -> labels.putLong(0).putLong(slot));
        return labels.array();
    }
}
