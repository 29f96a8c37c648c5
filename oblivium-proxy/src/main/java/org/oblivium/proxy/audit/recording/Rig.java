package org.oblivium.proxy.audit.recording;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import org.oblivium.crypto.MasterKey;
import org.oblivium.io.Failure;
import org.oblivium.journal.Image;
import org.oblivium.journal.Journal;
import org.oblivium.journal.State;
import org.oblivium.proxy.audit.workload.Kind;
import org.oblivium.round.Assembly;
import org.oblivium.round.BlockService;
import org.oblivium.round.Lease;
import org.oblivium.round.RoundDriver;
import org.oblivium.round.RoundMeters;
import org.oblivium.round.StoreWatch;
import org.oblivium.spi.Blueprint;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.Step;
import org.oblivium.store.MemoryStore;
import org.oblivium.store.SteppingStore;
import org.oblivium.store.Store;
import org.oblivium.store.StoreException;

/**
 * The real round driver and a real scheme on one thread, over a store in memory. Its keys and its randomness follow from
 * a seed, so it must never hold data that is to be kept secret from anyone.
 */
public final class Rig {
    private static final long HEAL_BYTES = 1 << 20;
    private static final int STORE_ID_BYTES = 16;

    private final RoundDriver driver;
    private long writes;

    /** Formats the store. {@code tap} is put between the driver and the store. */
    public Rig(Geometry geometry, Blueprint blueprint, UnaryOperator<Store> tap, double[] frequencies, long seed) {
        SplittableRandom entropy = new SplittableRandom(seed);
        MasterKey key = MasterKey.generate(entropy);
        Store store = new MemoryStore();
        Step step = blueprint.store().serverStep().orElse(null);
        if (step != null) {
            String purpose = step.keyPurpose();
            store = new SteppingStore(
                    store,
                    blueprint.store().storedBytes(),
                    () -> step.open(purpose == null ? null : key.schemeSealer(purpose, entropy)));
        }
        Assembly parts = new Assembly(
                geometry,
                blueprint,
                key,
                new byte[STORE_ID_BYTES],
                new NullJournal(),
                List.of(tap.apply(store)),
                new FailFast(),
                entropy,
                new RoundMeters(new SimpleMeterRegistry()),
                HEAL_BYTES,
                false,
                frequencies);
        driver = RoundDriver.open(parts, Runnable::run, done -> {});
    }

    public BlockService blocks() {
        return driver.blocks();
    }

    /** Queues an access, as one client would. */
    public void access(int block, Kind kind) {
        new Client(block, kind).start();
    }

    /** Runs rounds until every access is done and the store has every write. */
    public void drain() {
        try {
            boolean busy = true;
            while (busy) {
                busy = driver.step(Duration.ZERO);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new Failure("interrupted", e);
        }
    }

    private final class Client implements Lease.Owner {
        private final int block;
        private final Kind kind;
        private final Lease lease = blocks().lease(this);

        Client(int block, Kind kind) {
            this.block = block;
            this.kind = kind;
        }

        void start() {
            if (kind == Kind.UPDATE) {
                lease.prefetch(block);
            } else {
                fetched();
            }
        }

        @Override
        public void fetched() {
            if (kind == Kind.READ) {
                lease.read(block);
            } else {
                lease.write(
                        block,
                        ByteBuffer.allocate(blocks().geometry().blockSize())
                                .putLong(- ++writes)
                                .array());
            }
            lease.close();
        }

        @Override
        public void released() {}
    }

    /** A rig never starts again, so nothing needs to be kept. */
    private static final class NullJournal implements Journal {
        @Override
        public State recover() {
            return new State();
        }

        @Override
        public void commit(List<byte[]> chunks) {}

        @Override
        public boolean wantsSnapshot() {
            return false;
        }

        @Override
        public void snapshot(Image image) {}

        @Override
        public void close() {}
    }

    private static final class FailFast implements StoreWatch {
        @Override
        public void waiting() {}

        @Override
        public void failed(StoreException cause) {
            throw new IllegalStateException(cause);
        }

        @Override
        public void answered() {}
    }
}
