package org.oblivium.proxy.upkeep;

import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.KeyRing;
import org.oblivium.crypto.MasterKey;
import org.oblivium.io.Failure;
import org.oblivium.journal.State;
import org.oblivium.proxy.config.Backend;
import org.oblivium.proxy.config.Config;
import org.oblivium.proxy.config.Layout;
import org.oblivium.proxy.config.Option;
import org.oblivium.proxy.keyspace.Repacking;
import org.oblivium.proxy.relay.Hub;
import org.oblivium.proxy.state.Charter;
import org.oblivium.proxy.state.Generation;
import org.oblivium.round.BlockService;
import org.oblivium.spi.Cost;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.Settings;
import org.oblivium.spi.Tables;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves the keyspace to a new store while it serves.
 *
 * <ol>
 *   <li>A sweep reads the old store into a mirror, which clients' writes keep current.
 *   <li>A pass writes every block of the new store. Further passes write what has gone stale, padded with random
 *       blocks to the most that the clients' accesses could have made stale. So the new store learns the count of those
 *       accesses, and nothing of what they were. Clients are slowed as needed for each pass to be half of the last.
 *   <li>Clients wait during the last, small pass. One commit replaces the whole state.
 *   <li>The old store is erased.
 * </ol>
 *
 * <p>Until that commit the old store has everything. After a crash before it, the half-filled store is erased and the
 * migration starts again. After it, only the erasing is left.
 */
final class Migration extends Task {
    private static final Logger LOG = LoggerFactory.getLogger(Migration.class);
    private static final int LAST_PASS_BLOCKS = 2048;
    private static final int MAX_PASSES = 32;
    private static final int ERASE_ATTEMPTS = 5;

    private final Upkeep.Site site;
    private final Supplier<MigrationRecord> request;
    private final Consumer<State> switcher;
    private final boolean resumed;
    private volatile boolean switching;

    /** The directory at one instant, with what clients have done since the previous checkpoint. */
    private record Checkpoint(Tables directory, BitSet written, long accesses, long outstanding) {}

    /** Creates a new migration. {@code words} holds names and values of settings in turn. */
    Migration(LiveKeyspace source, List<String> words, Consumer<State> switcher) {
        super(source, "migration");
        site = source.site();
        this.switcher = switcher;
        resumed = false;
        request = () -> MigrationRequest.read(source, words);
    }

    /** Resumes the migration that the journal records. */
    Migration(LiveKeyspace source, MigrationRecord record, Consumer<State> switcher) {
        super(source, "migration");
        site = source.site();
        this.switcher = switcher;
        resumed = true;
        request = () -> {
            begin();
            return record;
        };
    }

    @Override
    boolean running() {
        return super.running() || (switching && !abandoned());
    }

    @Override
    void perform() {
        MigrationRecord record = request.get();
        try {
            erase(record.leftover());
            if (record.target() != null) {
                migrate(record.target().renewed(), record.keyFile());
                return;
            }
            LOG.info("the migration is complete");
        } catch (RuntimeException failure) {
            if (!abandoned()) {
                giveUp(record.target() != null);
            }
            if (failure instanceof Failure && !record.keyFile().isEmpty() && !abandoned()) {
                throw new Failure(
                        failure.getMessage() + "; keep " + record.keyFile()
                                + ", since the new master key may already be in force",
                        failure);
            }
            throw failure;
        }
        committed(() -> MigrationRecord.NONE.putIn(source.blocks().tables()));
    }

    private void giveUp(boolean erasing) {
        uncancel();
        // With no target on record, a crash from here on only finishes the erasing.
        Charter leftover = committed(() -> {
                    site.scheduler().release(source.keyspace());
                    return new MigrationRecord(
                                    null,
                                    "",
                                    MigrationRecord.in(source.blocks().tables()).leftover())
                            .putIn(source.blocks().tables());
                })
                .leftover();
        try {
            erase(erasing ? leftover : null);
        } catch (Failure failure) {
            LOG.warn("{}", failure.getMessage());
        }
        committed(() -> MigrationRecord.NONE.putIn(source.blocks().tables()));
    }

    private void migrate(Charter charter, String keyFile) {
        Config config = site.config();
        MasterKey key = site.folder()
                .keys()
                .find(charter.keyFingerprint())
                .orElseGet(() -> site.folder().readKey(Path.of(keyFile)));
        Geometry old = source.geometry();
        State state;
        try (Generation target = new Generation(
                        charter,
                        Backend.of(charter.access(config)),
                        key,
                        site.folder().path());
                Mirror mirror = new Mirror(site.folder().scratch(), old.capacity(), old.blockSize())) {
            target.checkNew();
            reserveFor(target.layout(), config);
            // This throws if the data would not fit.
            int needed = new Repacking(
                            between(source.blocks()::copyOfTables),
                            old.blockSize(),
                            target.layout().geometry(),
                            null)
                    .usedBlocks();
            committed(() -> new MigrationRecord(charter, keyFile, charter.pinned(config))
                    .putIn(source.blocks().tables()));
            begin();
            LOG.info(
                    "migrating {} blocks to {} on {}",
                    needed,
                    target.layout().scheme().name(),
                    target.backend().describe());
            for (KeyRing.Stage stage : keyFile.isEmpty() ? new KeyRing.Stage[0] : KeyRing.Stage.values()) {
                changeKey(Path.of(keyFile), charter.keyFingerprint(), stage);
            }
            Loader loader = new Loader(target, config, done -> {
                check();
                report("Formatting the new store", done);
            });
            sweep(mirror);
            state = copy(mirror, loader, target.layout().geometry());
        }
        check();
        switching = true;
        report("Switching", 0);
        switcher.accept(state);
    }

    /**
     * Reserves heap for two plans and the map between them, the new directory and its commit, and the new store's own
     * tables.
     */
    private void reserveFor(Layout target, Config config) {
        Geometry geometry = target.geometry();
        long schemeBytes = target.scheme()
                .cost(geometry, new Settings(target.fixed()), new Cost.Load(1, 1))
                .map(Cost::heapBytes)
                .orElse(0L);
        long healBytes =
                Math.min(config.number(Option.HEAL_BUFFER_SIZE), 2L * geometry.capacity() * geometry.blockSize());
        int spread = Repacking.spread(source.geometry().blockSize(), geometry.blockSize());
        reserve(
                2,
                3 * PLAN_BYTES_PER_BLOCK * spread,
                2 * schemeBytes + healBytes + 2L * Integer.BYTES * geometry.capacity());
    }

    /**
     * Takes the change of master key one stage further, and retries if that fails. After a fail-over the former leader
     * may still be down, which is no reason to give up.
     */
    private void changeKey(Path file, String fingerprint, KeyRing.Stage stage) {
        for (boolean said = false; ; said = true) {
            try {
                site.changeKey(file, fingerprint, stage);
                return;
            } catch (Failure failure) {
                if (!resumed) {
                    throw failure;
                } else if (!said) {
                    LOG.warn("the migration waits, as {}", failure.getMessage());
                }
                report("Waiting for every member to take the new key", 0);
                check();
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(250));
            }
        }
    }

    private State copy(Mirror mirror, Loader loader, Geometry target) {
        int spread = Repacking.spread(source.geometry().blockSize(), target.blockSize());
        Checkpoint before = between(() -> moment(mirror));
        Repacking plan = new Repacking(before.directory, source.geometry().blockSize(), target, null);
        pass("Writing the new store", loader.everyBlock(), plan, mirror, loader, before.accesses, spread);
        long size = target.capacity();
        for (int passes = 1; ; passes++) {
            boolean last = size <= LAST_PASS_BLOCKS || passes == MAX_PASSES;
            Checkpoint now = last ? freeze(mirror) : between(() -> moment(mirror));
            Repacking next = new Repacking(now.directory, source.geometry().blockSize(), target, plan);
            BitSet blocks = next.stale(plan, now.written);
            size = Math.min(target.capacity(), spread * (now.accesses - before.accesses + before.outstanding));
            SecureRandom random = new SecureRandom();
            for (long missing = size - blocks.cardinality(); missing > 0; missing--) {
                int padding = blocks.nextClearBit(random.nextInt(target.capacity()));
                blocks.set(padding < target.capacity() ? padding : blocks.nextClearBit(0));
            }
            if (last) {
                loader.write(blocks, next, mirror, done -> check());
                return loader.finish(next, tables -> {
                    Hub.carry(now.directory, tables);
                    new MigrationRecord(null, "", source.charter().pinned(site.config())).putIn(tables);
                });
            }
            pass("Catching up", blocks, next, mirror, loader, now.accesses, spread);
            before = now;
            plan = next;
        }
    }

    /**
     * Writes one pass to the new store. Clients are granted accesses as the pass advances, so that they are slowed
     * evenly and not stopped.
     */
    private void pass(
            String phase, BitSet blocks, Repacking plan, Mirror mirror, Loader loader, long accesses, int spread) {
        int size = blocks.cardinality();
        IntConsumer progress = done -> between(() -> {
            report(phase, (double) done / Math.max(1, size));
            site.scheduler().ration(accesses + (size + 3L * done) / 4 / (2L * spread));
            return true;
        });
        progress.accept(0);
        loader.write(blocks, plan, mirror, progress);
    }

    private Checkpoint freeze(Mirror mirror) {
        while (true) {
            Optional<Checkpoint> frozen =
                    between(() -> site.scheduler().freeze() ? Optional.of(moment(mirror)) : Optional.empty());
            if (frozen.isPresent()) {
                return frozen.get();
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(2));
        }
    }

    private Checkpoint moment(Mirror mirror) {
        BlockService blocks = source.blocks();
        return new Checkpoint(
                blocks.copyOfTables(), mirror.takeWritten(), blocks.totalAccesses(), blocks.heldAccesses());
    }

    private void erase(@Nullable Charter leftover) {
        if (leftover == null) {
            return;
        }
        for (int attempt = 1; ; attempt++) {
            report("Erasing the old store", 0);
            try (Generation former = Generation.former(leftover, site.folder())) {
                former.erase();
                return;
            } catch (Failure failure) {
                check();
                if (attempt == ERASE_ATTEMPTS) {
                    throw new Failure(
                            "objects that are no longer needed are left behind, as " + failure.getMessage(), failure);
                }
                LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
            }
        }
    }
}
