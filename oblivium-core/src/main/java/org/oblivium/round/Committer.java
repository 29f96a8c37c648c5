package org.oblivium.round;

import io.micrometer.core.instrument.Timer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.oblivium.journal.Image;
import org.oblivium.journal.Journal;
import org.oblivium.journal.TableGroup;

/**
 * Makes the table changes of both threads durable as one journal record. Every commit of the round layer goes through
 * here, on the round thread.
 */
final class Committer {
    private final Journal journal;
    private final TableGroup roundTables;
    private final Ledger ledger;
    private final RoundMeters meters;

    /** @param roundTables the round thread's tables, which are the ledger's and the scheme's */
    Committer(Journal journal, TableGroup roundTables, Ledger ledger, RoundMeters meters) {
        this.journal = journal;
        this.roundTables = roundTables;
        this.ledger = ledger;
        this.meters = meters;
    }

    /** Whether the next commit should bring an image of the command thread's tables. */
    boolean wantsSnapshot() {
        return journal.wantsSnapshot();
    }

    /**
     * Returns once the record is durable.
     *
     * @param commandChanges the changes to the command thread's tables
     * @param commandImage those tables as of these changes, if a snapshot is to follow the commit
     * @param delivery the writes that the record holds, which are prepared while it waits for the disk
     */
    void commit(List<byte[]> commandChanges, @Nullable Image commandImage, Delivery delivery) {
        delivery.prepare();
        try {
            append(commandChanges);
            if (commandImage != null) {
                journal.snapshot(commandImage.and(roundTables.freeze()));
            }
        } finally {
            delivery.awaitPrepared();
        }
        delivery.committed();
    }

    private void append(List<byte[]> commandChanges) {
        List<byte[]> chunks = new ArrayList<>(commandChanges);
        chunks.addAll(roundTables.takeChanges());
        Timer.Sample sample = Timer.start();
        journal.commit(chunks);
        if (!chunks.isEmpty()) {
            sample.stop(meters.commits);
            meters.commitBytes.record(
                    chunks.stream().mapToDouble(chunk -> chunk.length).sum());
        }
        meters.lostBlocks.set(ledger.lostBlocks());
        meters.tableBytes = roundTables.heapBytes();
    }
}
