package org.oblivium.raft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.oblivium.crypto.KeyRing;
import org.oblivium.crypto.MasterKey;
import org.oblivium.crypto.RingSealer;
import org.oblivium.journal.Journal;

/** A commit that is cut into Raft entries is applied whole or not at all. */
class CommitPartTest {
    private static final long TERM = 7;
    private static final RingSealer SEALER = Replica.entrySealer(Member.KEYS);

    private final PartialCommit partial = new PartialCommit();

    @Test
    void aLargeCommitArrivesWholeWithItsLastPart() {
        List<byte[]> chunks = chunks(1);
        List<CommitPart> parts = CommitPart.split(TERM, 1, chunks);
        assertThat(parts.stream().map(part -> partial.add(CommitPart.open(part.seal(SEALER), SEALER), TERM)))
                .containsExactly(false, false, true);
        assertThat(drained()).containsExactlyElementsOf(chunks);
    }

    @Test
    void anEmptyCommitStillWritesAnEntry() {
        assertThat(CommitPart.split(TERM, 1, List.of())).singleElement().matches(part -> partial.add(part, TERM));
    }

    @Test
    void aCommitThatWasGivenUpLeavesNothingInTheNext() {
        partial.add(CommitPart.split(TERM, 1, chunks(1)).get(0), TERM);
        assertThat(addAll(CommitPart.split(TERM, 2, chunks(2)), TERM)).isTrue();
        assertThat(drained()).containsExactlyElementsOf(chunks(2));
    }

    @Test
    void aCommitThatLandsInALaterTermIsVoid() {
        assertThat(addAll(CommitPart.split(TERM, 1, chunks(1)), TERM + 1)).isFalse();
        assertThat(drained()).isEmpty();
    }

    @Test
    void aCommitWithAMissingOrForeignPartIsVoid() {
        List<CommitPart> own = CommitPart.split(TERM, 1, chunks(1));
        List<CommitPart> other = CommitPart.split(TERM, 2, chunks(2));
        assertThat(addAll(List.of(own.get(0), own.get(2)), TERM)).isFalse();
        assertThat(addAll(List.of(own.get(0), other.get(1), own.get(2)), TERM)).isFalse();
        assertThat(drained()).isEmpty();
    }

    @Test
    void anAlteredHeaderOrChunkOrAnotherKeyIsRefused() {
        byte[] entry = new CommitPart(TERM, 1, 0, true, List.of(new byte[] {1, 2, 3})).seal(SEALER);
        int termByte = Long.BYTES;
        for (int at : new int[] {termByte, entry.length - 1}) {
            byte[] altered = entry.clone();
            altered[at] ^= 1;
            assertThatThrownBy(() -> CommitPart.open(altered, SEALER)).hasMessageContaining("has been altered");
        }
        RingSealer other = Replica.entrySealer(new KeyRing(MasterKey.generate(new SplittableRandom(2))));
        assertThatThrownBy(() -> CommitPart.open(entry, other)).hasMessageContaining("has been altered");
    }

    private boolean addAll(List<CommitPart> parts, long term) {
        boolean completed = false;
        for (CommitPart part : parts) {
            completed |= partial.add(part, term);
        }
        return completed;
    }

    private List<byte[]> drained() {
        List<byte[]> chunks = new ArrayList<>();
        partial.drain().forEachRemaining(chunks::add);
        return chunks;
    }

    /** Enough chunks for three parts. */
    private static List<byte[]> chunks(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        List<byte[]> chunks = new ArrayList<>();
        while (chunks.size() <= 2 * CommitPart.MAX_BYTES / Journal.MAX_CHUNK_BYTES) {
            byte[] chunk = new byte[Journal.MAX_CHUNK_BYTES];
            random.nextBytes(chunk);
            chunks.add(chunk);
        }
        return chunks;
    }
}
