package org.oblivium.raft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.oblivium.io.Failure;
import org.oblivium.journal.Journal;
import org.oblivium.journal.State;

/** What a member's log survives, with real Ratis servers. */
class RaftLogTest {
    private static final Duration SOON = Duration.ofMillis(100);
    private static final Duration NEVER = Duration.ofMinutes(10);
    private static final int PREALLOCATED_BYTES = 4096;

    @TempDir
    Path folder;

    @Test
    void onlyATornLastEntryIsDropped() throws IOException {
        Peer self = Member.peer("a");
        Path segment;
        try (Member member = new Member(self, List.of(self), folder, SOON)) {
            Journal journal = member.journal();
            State state = journal.recover();
            commit(journal, state, 0, 1, 100);
            segment = Member.openSegment(folder);
            commit(journal, state, 1, 1, 100);
        }
        byte[] whole = Files.readAllBytes(segment);
        int lastStart = lastEntry(whole);
        for (int cut = lastStart; cut < whole.length; cut++) {
            byte[] torn = padded(Arrays.copyOf(whole, cut));
            // A checksum may end in zeros, and then the entry is whole.
            byte[] expected = Arrays.equals(torn, padded(whole)) ? whole : Arrays.copyOf(whole, lastStart);
            TornEntry.dropFrom(Files.write(segment, torn));
            assertThat(padded(Files.readAllBytes(segment))).as("cut at %d", cut).isEqualTo(padded(expected));
        }
        for (int bit = Long.BYTES * Byte.SIZE; bit < (whole.length - Integer.BYTES) * Byte.SIZE; bit += 3) {
            byte[] damaged = padded(whole);
            damaged[bit / Byte.SIZE] ^= (byte) (1 << bit % Byte.SIZE);
            Files.write(segment, damaged);
            assertThatThrownBy(() -> TornEntry.dropFrom(segment), "bit %d", bit).isInstanceOf(Failure.class);
            assertThat(segment).hasBinaryContent(damaged);
        }
        assertThatThrownBy(() -> new Member(self, List.of(self), folder, SOON))
                .isInstanceOf(Failure.class)
                .hasMessageContainingAll("the state folder is corrupt", segment.toString());

        Files.write(segment, padded(Arrays.copyOf(whole, whole.length - 50)));
        try (Member member = new Member(self, List.of(self), folder, SOON)) {
            assertThat(member.journal().recover().front().bytes(Member.TABLE).size())
                    .isEqualTo(1);
        }
    }

    @Test
    void theFolderIsForcedForAVoteAndForANewSegmentButNotForEachCommit() throws IOException {
        List<Peer> peers = List.of(Member.peer("a"), Member.peer("b"));
        Path events = folder.resolve("events.jfr");
        try (Recording recording = new Recording()) {
            recording.enable("jdk.FileForce").withThreshold(Duration.ZERO).withStackTrace();
            recording.start();
            try (Member voter = new Member(peers.get(1), peers, folder.resolve("b"), NEVER);
                    Member leader = new Member(peers.get(0), peers, folder.resolve("a"), Duration.ofSeconds(1))) {
                Journal journal = leader.journal();
                State state = journal.recover();
                for (int i = 0; i < 30; i++) {
                    commit(journal, state, i, 1, 100);
                }
                Member.until(() -> voter.values() == 30);
            }
            recording.dump(events);
        }
        List<String> forced = new ArrayList<>();
        for (RecordedEvent event : RecordingFile.readAllEvents(events)) {
            String path = String.valueOf(event.getString("path"));
            if (path.startsWith(folder.toString()) && path.endsWith("current")) {
                event.getStackTrace().getFrames().stream()
                        .map(frame -> frame.getMethod().getName())
                        .filter(List.of("sendMessage", "flush", "notifyLeaderChanged")::contains)
                        .findFirst()
                        .ifPresent(hook ->
                                forced.add(folder.relativize(Path.of(path)).getName(0) + " " + hook));
            }
        }
        assertThat(forced)
                .contains("b sendMessage", "a notifyLeaderChanged", "a flush", "b flush")
                .hasSizeLessThan(30);
    }

    /** The follower has room for the commit once, and not twice. It comes back in the same term, so it closes no segment. */
    @Test
    @Tag("soak")
    void aFollowerAppliesAndReplaysACommitOfHalfItsHeap() throws IOException, InterruptedException {
        List<Peer> peers = List.of(Member.peer("c"), Member.peer("a"), Member.peer("b"));
        int count = 64 << 10;
        try (Member voter = new Member(peers.get(2), peers, folder.resolve("b"), NEVER);
                Member leader = new Member(peers.get(1), peers, folder.resolve("a"), Duration.ofSeconds(2))) {
            Process follower = follow(peers, count);
            try {
                Journal journal = leader.journal();
                commit(journal, journal.recover(), 0, count, 1024);
                assertThat(follower.waitFor()).as(this::output).isZero();
                follower = follow(peers, count);
                assertThat(follower.waitFor()).as(this::output).isZero();
            } finally {
                follower.destroyForcibly();
            }
            Member.until(() -> voter.values() == count);
        }
    }

    private Process follow(List<Peer> peers, int count) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx128m",
                "-XX:+ExitOnOutOfMemoryError",
                "-cp",
                System.getProperty("java.class.path"),
                Member.class.getName(),
                folder.resolve("c").toString(),
                Integer.toString(count)));
        peers.forEach(peer -> command.add(peer.toString()));
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("output").toFile())
                .start();
    }

    private String output() {
        try {
            return Files.readString(folder.resolve("output"));
        } catch (IOException e) {
            return e.toString();
        }
    }

    private static void commit(Journal journal, State state, int first, int count, int valueBytes) {
        byte[] value = new byte[valueBytes];
        for (int key = first; key < first + count; key++) {
            state.front().bytes(Member.TABLE).put(key, value);
        }
        journal.commit(state.takeChanges());
    }

    private static byte[] padded(byte[] log) {
        return Arrays.copyOf(log, PREALLOCATED_BYTES);
    }

    /** These entries are short, so a length takes one or two bytes. */
    private static int lastEntry(byte[] log) {
        int last = 0;
        for (int at = Long.BYTES; at < log.length; ) {
            last = at;
            at += Integer.BYTES + (log[at] >= 0 ? 1 + log[at] : 2 + (log[at] & 0x7f) + (log[at + 1] << 7));
        }
        return last;
    }
}
