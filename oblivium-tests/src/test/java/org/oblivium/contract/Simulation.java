package org.oblivium.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.oblivium.crypto.MasterKey;
import org.oblivium.io.Failure;
import org.oblivium.round.Assembly;
import org.oblivium.round.BlockService;
import org.oblivium.round.Lease;
import org.oblivium.round.RoundDriver;
import org.oblivium.round.RoundMeters;
import org.oblivium.round.StoreWatch;
import org.oblivium.spi.Access;
import org.oblivium.spi.Blueprint;
import org.oblivium.spi.Change;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.ObjectId;
import org.oblivium.spi.Round;
import org.oblivium.spi.Scheme;
import org.oblivium.spi.Sealing;
import org.oblivium.spi.Settings;
import org.oblivium.spi.StoreNeed;
import org.oblivium.store.Batch;
import org.oblivium.store.MemoryStore;
import org.oblivium.store.PipelinedStore;
import org.oblivium.store.Reading;
import org.oblivium.store.SteppingStore;
import org.oblivium.store.Store;
import org.oblivium.store.StoreException;

/** The real driver and a real scheme on one thread, over a journal and stores in memory. A seed decides everything. */
public final class Simulation {
    private static final int FENCE_BATCH_OFFSET = 17;
    private static final int MOST_RETRIES = 5;

    public final Geometry geometry;
    public final Blueprint blueprint;
    public final Faults faults = new Faults();
    public final Transcript transcript = new Transcript();
    public final List<MemoryStore> stores = new ArrayList<>();
    public final RoundMeters meters = new RoundMeters(new SimpleMeterRegistry());

    /** Hears each round that the scheme is about to be shown, and may wrap it to spy on the scheme. */
    public UnaryOperator<Round> spy = UnaryOperator.identity();

    public long healBytes = Long.MAX_VALUE;
    public boolean acceptDataLoss;
    public boolean recording = true;
    public Executor commandThread = Runnable::run;

    /** Hears the blocks of each round that the scheme is asked to fetch. */
    public Consumer<List<Integer>> fetches = blocks -> {};

    public double[] expectedFrequencies = {};

    /** A real store to use in place of those in memory. The test closes it. */
    public Store realStore;

    /** Makes a server out of its store in memory, at each start. */
    IntFunction<Store> servers = server -> withStep(stores.get(server));

    SimulatedJournal journal = new SimulatedJournal(faults);
    RoundDriver driver;

    private final SplittableRandom entropy;
    final MasterKey key;
    private long round;
    private int place;

    public Simulation(Subject subject, Geometry geometry, long seed) {
        this(subject, geometry, seed, Integer.MAX_VALUE);
    }

    /** With rounds of at most {@code mostAccesses}. */
    public Simulation(Subject subject, Geometry geometry, long seed, int mostAccesses) {
        this.geometry = geometry;
        Blueprint full = subject.provider().configure(geometry, new Settings(subject.settings()));
        blueprint = new Blueprint(
                Math.min(mostAccesses, full.maxAccesses()), full.store(), full.changesUpFront(), full.factory());
        entropy = new SplittableRandom(seed);
        key = MasterKey.generate(entropy);
        for (int i = 0; i < Math.min(2, blueprint.store().partitions()); i++) {
            stores.add(new MemoryStore());
        }
    }

    /** Puts all partitions on one server, as a {@link #realStore} needs. */
    public Simulation onOneServer() {
        stores.subList(1, stores.size()).clear();
        return this;
    }

    /** Starts the proxy, or starts it again with nothing but the journal and the stores. */
    public Simulation start() {
        List<Store> watched = IntStream.range(0, stores.size())
                .<Store>mapToObj(WatchedStore::new)
                .toList();
        Blueprint spied = new Blueprint(
                blueprint.maxAccesses(),
                blueprint.store(),
                blueprint.changesUpFront(),
                context -> new SpiedScheme(
                        blueprint.factory().apply(context), this::enter, blocks -> fetches.accept(blocks)));
        Assembly parts = new Assembly(
                geometry,
                spied,
                key,
                new byte[16],
                journal,
                watched,
                new Impatience(),
                entropy,
                meters,
                healBytes,
                acceptDataLoss,
                expectedFrequencies);
        driver = RoundDriver.open(parts, task -> commandThread.execute(task), done -> {});
        return this;
    }

    public BlockService blocks() {
        return driver.blocks();
    }

    /** Makes one commit, and returns whether there was anything to do. */
    public boolean step() {
        try {
            return driver.step(Duration.ZERO);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    public void runUntilIdle() {
        for (int steps = 0; step(); steps++) {
            assertThat(steps).as("commits without running out of work").isLessThan(1_000_000);
        }
    }

    /** Queues these accesses together and runs them. */
    public void access(int[] blocks, boolean writing) {
        Lease lease = blocks().lease(new Model.Callbacks(() -> {}, () -> {}));
        for (int block : blocks) {
            if (writing) {
                lease.write(block, new byte[geometry.blockSize()]);
            } else {
                lease.read(block);
            }
        }
        lease.close();
        runUntilIdle();
    }

    /** What takes room for good. A volume is allocated whole, and receipts reuse one label for each place in a round. */
    public int storedObjects() {
        if (onVolume()) {
            return (int) ((StoreNeed.Slots) blueprint.store()).count();
        }
        return (int) stores.stream()
                .flatMap(store -> store.objects().keySet().stream())
                .filter(label -> !(stepped()
                        && SteppingStore.isReceipt(label.array())
                        && label.getInt(12) < blueprint.maxAccesses()))
                .count();
    }

    public boolean stepped() {
        return blueprint.store() instanceof StoreNeed.Stepped;
    }

    public boolean onVolume() {
        return blueprint.store() instanceof StoreNeed.Slots slots && slots.volumeOnly();
    }

    /** Puts the scheme's step, if it has one, in front of a store. */
    public Store withStep(Store store) {
        if (!(blueprint.store() instanceof StoreNeed.Stepped need)) {
            return store;
        }
        String purpose = need.step().keyPurpose();
        Sealing sealing = purpose == null ? null : key.schemeSealer(purpose, entropy);
        return new SteppingStore(store, need.objectBytes(), () -> need.step().open(sealing));
    }

    private Round enter(Round entered, boolean first) {
        round = entered.number();
        place = first ? 0 : place;
        return spy.apply(new ForwardingRound(entered) {
            @Override
            public List<byte[]> read(List<ObjectId> ids) {
                place++;
                return super.read(ids);
            }
        });
    }

    private record SpiedScheme(Scheme scheme, BiFunction<Round, Boolean, Round> enter, Consumer<List<Integer>> fetches)
            implements Scheme {
        @Override
        public double format(Round round) {
            return scheme.format(enter.apply(round, true));
        }

        @Override
        public void fetch(Round round, List<Access> accesses) {
            fetches.accept(accesses.stream().map(Access::block).toList());
            scheme.fetch(enter.apply(round, true), accesses);
        }

        @Override
        public void finish(Round round, List<Change> changes) {
            scheme.finish(enter.apply(round, false), changes);
        }

        @Override
        public String alarm() {
            return scheme.alarm();
        }
    }

    private static final class Impatience implements StoreWatch {
        private int failures;

        @Override
        public void waiting() {
            failures = 0;
        }

        @Override
        public void failed(StoreException cause) {
            if (++failures > MOST_RETRIES) {
                throw new Failure(cause.getMessage());
            }
        }

        @Override
        public void answered() {}
    }

    private final class WatchedStore implements PipelinedStore {
        private final int server;
        private final Store store;
        private Transcript.Read lastRead;

        WatchedStore(int server) {
            this.server = server;
            store = realStore == null ? servers.apply(server) : realStore;
        }

        @Override
        public boolean positional() {
            return onVolume() || store.positional();
        }

        @Override
        public boolean scripted() {
            return store.scripted();
        }

        @Override
        public Reading read(byte[] labels) throws StoreException {
            return look(labels, true);
        }

        @Override
        public Pending ask(byte[] labels) throws StoreException {
            return arriving(look(labels, true));
        }

        @Override
        public Pending peek(byte[] labels) throws StoreException {
            return arriving(look(labels, false));
        }

        private Pending arriving(Reading reading) {
            return () -> {
                faults.moment(this);
                return reading;
            };
        }

        private Reading look(byte[] labels, boolean guarding) throws StoreException {
            faults.moment(this);
            if (recording && labels.length > 0) {
                // A read that nothing waited for may be sent again after its round has closed.
                lastRead = lastRead != null && lastRead.labels() == labels
                        ? lastRead
                        : new Transcript.Read(server, round, place, labels);
                transcript.events().add(lastRead);
            }
            Reading reading = guarding
                    ? store.read(labels)
                    : ((PipelinedStore) store).peek(labels).await();
            faults.moment(this);
            return reading;
        }

        @Override
        public void write(Batch batch, byte[] fence) throws StoreException {
            faults.moment(this);
            if (recording && batch.bytes() > 0) {
                long number = ByteBuffer.wrap(fence).getLong(FENCE_BATCH_OFFSET);
                transcript.events().add(new Transcript.Write(server, round, number, batch));
            }
            if (onVolume()) {
                tear(batch);
            }
            store.write(batch, fence);
            faults.moment(this);
        }

        /** A volume's write is not atomic: a fault in the middle leaves new slots, a ruined one, and the old fence. */
        private void tear(Batch batch) throws StoreException {
            List<ByteBuffer> labels = Transcript.split(batch.labels());
            assertThat(batch.deleteCount()).isZero();
            labels.forEach(label -> Objects.checkIndex(label.getLong(Long.BYTES), storedObjects()));
            try {
                faults.moment(this);
            } catch (StoreException | Faults.Crash fault) {
                for (int i = 0; i < labels.size(); i += 2) {
                    stores.get(server)
                            .objects()
                            .put(labels.get(i), i == 0 ? new byte[batch.objectBytes()] : batch.object(i));
                }
                throw fault;
            }
        }

        @Override
        public String describe() {
            return "store " + server;
        }

        @Override
        public void close() {}
    }
}
