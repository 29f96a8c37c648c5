package org.oblivium.journal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.oblivium.crypto.KeyRing;
import org.oblivium.crypto.MasterKey;
import org.oblivium.io.Failure;

class LocalJournalTest {
    private static final MasterKey KEY = MasterKey.generate(new SplittableRandom(1));

    @TempDir
    Path folder;

    private final List<String> recovered = new ArrayList<>();

    @Test
    void aTornLastCommitIsDroppedWholeWhereverItTears() throws IOException {
        write("one");
        Path log = only("log-");
        int intact = (int) Files.size(log);
        write("two three");
        byte[] whole = Files.readAllBytes(log);
        for (int length = intact; length < whole.length; length++) {
            // A file system may keep the length of a write and lose its contents.
            for (int padded : new int[] {length, whole.length + 100}) {
                byte[] torn = Arrays.copyOf(Arrays.copyOf(whole, length), padded);
                if (Arrays.mismatch(torn, whole) < whole.length) {
                    Files.write(log, torn);
                    assertThat(read()).containsExactly("one");
                    assertThat(log).hasBinaryContent(torn);
                }
            }
        }
        Files.write(log, Arrays.copyOf(whole, whole.length - 1));
        write("four");
        assertThat(read()).containsExactly("one", "four");
    }

    @Test
    void aCommitThatIsStreamedIsStillAppliedWholeOrNotAtAll() throws IOException {
        StringJoiner words = new StringJoiner(" ");
        for (int i = 0; words.length() < 2 * FrameReader.MAX_HELD_BYTES; i++) {
            words.add(i + "x".repeat(30_000));
        }
        String large = words.toString();
        write("one", large, "two", large);
        assertThat(read().equals(List.of("one", large, "two", large))).isTrue();

        byte[] whole = Files.readAllBytes(only("log-"));
        Files.write(only("log-"), Arrays.copyOf(whole, whole.length - 1));
        write("three");
        assertThat(read().equals(List.of("one", large, "two", "three"))).isTrue();
    }

    @Test
    void aClosedJournalChangesNoFile() throws IOException {
        write("one");
        LocalJournal closed = (LocalJournal) open();
        closed.close();
        write("two");
        Path draft = Files.createFile(folder.resolve("snapshot.tmp"));
        assertThatThrownBy(() -> closed.commit(chunks("late"))).hasMessageContaining("has been closed");
        assertThatThrownBy(() -> closed.snapshot(sink -> {})).hasMessageContaining("has been closed");
        assertThatThrownBy(closed::recover).hasMessageContaining("has been closed");
        closed.close();
        assertThat(draft).exists();
        assertThat(read()).containsExactly("one", "two");
    }

    @Test
    void damageBeforeTheLastCommitIsRefusedAndLeftAlone() throws IOException {
        write("one two", "three");
        Path log = only("log-");
        int earlier = (int) Files.size(log);
        write("four");
        refusesEveryFlip(log, earlier);
    }

    @Test
    void aSnapshotReplacesTheLogAndMustBeWhole() throws IOException {
        snapshotAfter("one", "two");
        write("three");
        assertThat(read()).containsExactly("snap shot", "three");
        assertThat(only("log-").toString()).endsWith("03");

        Path snapshot = only("snapshot-");
        byte[] whole = Files.readAllBytes(snapshot);
        refusesEveryFlip(snapshot, whole.length);
        for (int length = 0; length < whole.length; length++) {
            Files.write(snapshot, Arrays.copyOf(whole, length));
            assertThatThrownBy(this::read).hasMessageContaining("corrupt");
        }
        Files.delete(snapshot);
        assertThatThrownBy(this::read).hasMessageContaining("commits 1 to 2");
    }

    @Test
    void aLogThatIsWrittenOverAnOldOneEndsAtItsOwnLastCommit() throws IOException {
        snapshotAfter("one", "two", "six", "ten");
        byte[] crashed;
        try (Journal journal = open()) {
            journal.commit(chunks("new"));
            crashed = Files.readAllBytes(only("log-"));
        }
        int intact = (int) Files.size(only("log-"));
        assertThat(crashed.length).as("with the old commits behind it").isGreaterThan(3 * intact);

        Files.write(only("log-"), crashed);
        assertThat(read()).containsExactly("snap shot", "new");
        crashed[intact - 1] ^= 1;
        Files.write(only("log-"), crashed);
        write("again");
        assertThat(read()).containsExactly("snap shot", "again");
    }

    @Test
    void aSnapshotThatFailsLosesNothing() {
        try (Journal journal = open()) {
            journal.commit(chunks("one"));
            journal.snapshot(sink -> {
                throw new UncheckedIOException(new IOException("No space left on device"));
            });
            journal.commit(chunks("two"));
        }
        assertThat(read()).containsExactly("one", "two");
    }

    @Test
    void commitsGoOnWhileASnapshotIsWritten() {
        CompletableFuture<Void> gate = new CompletableFuture<>();
        try (Journal journal = open()) {
            journal.commit(chunks("one"));
            journal.snapshot(sink -> {
                gate.join();
                chunks("image").forEach(sink);
            });
            journal.commit(chunks("two"));
            assertThat(journal.wantsSnapshot()).isFalse();
            gate.complete(null);
        }
        assertThat(read()).containsExactly("image", "two");
    }

    @Test
    void theFilesAreSealedAndANewerFormatIsRefused() throws IOException {
        write("confidential");
        byte[] log = Files.readAllBytes(only("log-"));
        assertThat(new String(log, ISO_8859_1)).doesNotContain("confidential");
        log[7] = 2;
        Files.write(only("log-"), log);
        assertThatThrownBy(this::read).hasMessageContaining("format version 2").hasMessageContaining("upgrade");
    }

    private void refusesEveryFlip(Path file, int end) throws IOException {
        byte[] whole = Files.readAllBytes(file);
        for (int at = JournalFile.HEAD_BYTES; at < end; at++) {
            byte[] flipped = whole.clone();
            flipped[at] ^= 0x10;
            Files.write(file, flipped);
            assertThatThrownBy(this::read, "byte %d", at)
                    .isInstanceOf(Failure.class)
                    .hasMessageContaining("corrupt");
            assertThat(file).hasBinaryContent(flipped);
        }
    }

    private void snapshotAfter(String... commits) {
        try (Journal journal = open()) {
            Arrays.stream(commits).forEach(commit -> journal.commit(chunks(commit)));
            assertThat(journal.wantsSnapshot()).isTrue();
            journal.snapshot(sink -> chunks("snap shot").forEach(sink));
        }
    }

    private void write(String... commits) {
        try (Journal journal = open()) {
            Arrays.stream(commits).forEach(commit -> journal.commit(chunks(commit)));
        }
    }

    private List<String> read() {
        open().close();
        return recovered;
    }

    private Journal open() {
        recovered.clear();
        LocalJournal journal = new LocalJournal(folder, new KeyRing(KEY), "test", new SecureRandom(), 1);
        journal.recover(chunks -> {
            StringJoiner commit = new StringJoiner(" ");
            chunks.forEachRemaining(chunk -> commit.add(new String(chunk, UTF_8)));
            recovered.add(commit.toString());
        });
        return journal;
    }

    private static List<byte[]> chunks(String words) {
        return Arrays.stream(words.split(" ")).map(word -> word.getBytes(UTF_8)).toList();
    }

    private Path only(String prefix) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            List<Path> found = files.filter(
                            file -> file.getFileName().toString().startsWith(prefix))
                    .toList();
            assertThat(found).hasSize(1);
            return found.get(0);
        }
    }
}
