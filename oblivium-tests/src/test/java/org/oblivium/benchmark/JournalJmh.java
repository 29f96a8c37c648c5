package org.oblivium.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.oblivium.crypto.KeyRing;
import org.oblivium.crypto.MasterKey;
import org.oblivium.crypto.Sealer;
import org.oblivium.io.DurableFiles;
import org.oblivium.journal.LocalJournal;
import org.oblivium.journal.State;
import org.oblivium.spi.BytesTable;
import org.oblivium.spi.IntTable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** An operation is one commit, which changes some blocks of 1 KiB and a number for each. */
@OutputTimeUnit(TimeUnit.MICROSECONDS)
public class JournalJmh extends Microbenchmark {
    private static final int KEPT_BLOCKS = 4096;
    private static final int POSITIONS = 1 << 17;
    private static final long SNAPSHOT_AFTER_BYTES = 128 << 20;

    @Param({"1", "1000"})
    public int blocks;

    private final SplittableRandom random = new SplittableRandom(1);
    private final byte[] block = new byte[1024];
    private Path folder;
    private LocalJournal journal;
    private State state;
    private BytesTable contents;
    private IntTable positions;
    private int next;

    @Setup
    public void open() throws IOException {
        Sealer.warmUp();
        SecureRandom entropy = new SecureRandom();
        folder = Files.createTempDirectory("oblivium-jmh-");
        journal = new LocalJournal(
                folder, new KeyRing(MasterKey.generate(entropy)), "benchmark", entropy, SNAPSHOT_AFTER_BYTES);
        state = journal.recover();
        contents = state.back().bytes("contents");
        positions = state.back().ints("positions");
    }

    /** Changes the tables and encodes the changes, with no cipher and no disk. */
    @Benchmark
    public List<byte[]> encode() {
        for (int i = 0; i < blocks; i++) {
            contents.put(next++ % KEPT_BLOCKS, block);
            positions.set(random.nextInt(POSITIONS), next);
        }
        return state.takeChanges();
    }

    /** The same, sealed and forced to disk, with snapshots as they fall due. */
    @Benchmark
    public void commit() {
        journal.commit(encode());
        if (journal.wantsSnapshot()) {
            journal.snapshot(state.freeze());
        }
    }

    @TearDown
    public void delete() throws IOException {
        journal.close();
        DurableFiles.deleteTree(folder);
    }
}
