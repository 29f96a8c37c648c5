package org.oblivium.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.oblivium.crypto.MasterKey;
import org.oblivium.round.Assembly;
import org.oblivium.round.BlockService;
import org.oblivium.round.Lease;
import org.oblivium.round.RoundDriver;
import org.oblivium.round.RoundMeters;
import org.oblivium.round.StoreWatch;
import org.oblivium.round.internal.GatedQueue;
import org.oblivium.spi.Access;
import org.oblivium.spi.Blueprint;
import org.oblivium.spi.Change;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.Randomness;
import org.oblivium.spi.Round;
import org.oblivium.spi.Scheme;
import org.oblivium.spi.SchemeProvider;
import org.oblivium.spi.Settings;
import org.oblivium.spi.Sharding;
import org.oblivium.spi.StoreNeed;
import org.oblivium.store.BackShard;
import org.oblivium.store.Batch;
import org.oblivium.store.MemoryStore;
import org.oblivium.store.Reading;
import org.oblivium.store.Store;
import org.oblivium.store.StoreException;

/** Treebeard's stash shards and ORAM shards, with their real drivers on one thread. Each tree has a store of its own. */
class LayersTest {
    private static final Geometry WHOLE = new Geometry(512, 16);
    private static final Sharding.Shape SHAPE = new Sharding.Shape(2, 2);
    private static final int TREES = 4;
    private static final Settings SETTINGS =
            new Settings(Map.of("treebeard.trees", "" + TREES, "treebeard.real-slots", "4"));
    private static final Sharding.Layered LAYERS =
            (Sharding.Layered) SchemeProvider.installed().get("treebeard").sharding();

    @Test
    void oneHotBlockLoadsAllTreesAndOramShardsAlike() {
        long[] trees = readsOfOneBlock(UnaryOperator.identity());

        assertThat(Statistics.uniformityScore(trees)).isLessThan(Statistics.ALARM);
        assertThat(Statistics.uniformityScore(byShard(trees))).isLessThan(Statistics.ALARM);
    }

    /** The control: the same code, with every path drawn from one tree. */
    @Test
    void aStaticMappingFromBlockToTreeIsCaught() {
        long[] trees = readsOfOneBlock(random -> new Randomness() {
            @Override
            public long nextLong() {
                return random.nextLong();
            }

            @Override
            public void fill(byte[] bytes) {
                random.fill(bytes);
            }

            @Override
            public int nextInt(int paths) {
                return random.nextInt(paths / TREES);
            }
        });

        assertThat(Statistics.uniformityScore(trees)).isGreaterThan(Statistics.ALARM);
        assertThat(Statistics.uniformityScore(byShard(trees))).isGreaterThan(Statistics.ALARM);
    }

    /** Two commands of five blocks wait. A grant of seven takes the first whole, and is filled with two other reads. */
    @Test
    void aGatedRoundHasExactlyItsGrantAndKeepsAWaitingCommandWhole() {
        Deployment deployment = new Deployment(1, UnaryOperator.identity());
        Deployment.Member stash = deployment.stashes.get(0);
        GatedQueue queue = stash.driver().gate(() -> {});
        List<Integer> fetched = new ArrayList<>();
        for (int command : new int[] {0, 1}) {
            Lease lease = stash.driver().blocks().lease(new Model.Callbacks(() -> fetched.add(command), () -> {}));
            IntStream.range(0, 5).forEach(lease::prefetch);
        }
        stash.drain();
        assertThat(queue.waiting()).isEqualTo(10);

        queue.grant(7, 7);
        assertThat(queue.busy()).isTrue();
        stash.drain();
        assertThat(queue.busy()).isFalse();
        assertThat(fetched).containsExactly(0);
        assertThat(queue.waiting()).isEqualTo(5);
        assertThat(deployment.roundSizes).containsExactly(7);
    }

    /** A crash of an ORAM shard takes the stash shard that was waiting for it along, so both orders of recovery occur. */
    @Test
    void noBlockIsLostOrStaleThroughCrashesOfEitherLayer() {
        Seeds.forEach(12, seed -> {
            Deployment deployment = new Deployment(seed, UnaryOperator.identity());
            SplittableRandom random = new SplittableRandom(seed);
            int[][] counts = new int[SHAPE.front()][SHAPE.blocksPerShard(WHOLE)];
            int crashes = 0;
            for (int i = 0; i < 500; i++) {
                int shard = random.nextInt(SHAPE.front());
                int[] blocks = random.ints(1 + random.nextInt(12), 0, random.nextBoolean() ? 4 : counts[shard].length)
                        .distinct()
                        .toArray();
                deployment.faults.crashIn(random.nextInt(30));
                try {
                    deployment.increment(shard, blocks, counts[shard]);
                } catch (Faults.Crash crash) {
                    crashes++;
                    deployment.recover(shard, counts[shard]);
                }
            }
            deployment.faults.clear();
            for (int shard = 0; shard < counts.length; shard++) {
                deployment.increment(
                        shard, IntStream.range(0, counts[shard].length).toArray(), counts[shard]);
            }
            assertThat(crashes).isGreaterThan(50);
        });
    }

    private static long[] readsOfOneBlock(UnaryOperator<Randomness> paths) {
        Deployment deployment = new Deployment(1, paths);
        int[] counts = new int[1];
        for (int i = 0; i < 3000; i++) {
            deployment.increment(0, new int[] {0}, counts);
        }
        return deployment.reads;
    }

    private static long[] byShard(long[] trees) {
        return new long[] {trees[0] + trees[1], trees[2] + trees[3]};
    }

    private static final class Deployment {
        final Faults faults = new Faults();

        /** For each tree, the reads that named any of its objects. */
        final long[] reads = new long[TREES];

        /** The accesses in each round of a stash shard. */
        final List<Integer> roundSizes = new ArrayList<>();

        private final SplittableRandom entropy;
        private final List<Member> orams = new ArrayList<>();
        private final List<Member> stashes = new ArrayList<>();

        Deployment(long seed, UnaryOperator<Randomness> paths) {
            entropy = new SplittableRandom(seed);
            for (int i = 0; i < SHAPE.back(); i++) {
                orams.add(new Member(
                        WHOLE, LAYERS.back(WHOLE, SETTINGS, SHAPE, i), List.of(new Tree(2 * i), new Tree(2 * i + 1))));
            }
            for (int i = 0; i < SHAPE.front(); i++) {
                Blueprint real = LAYERS.front(WHOLE, SETTINGS, SHAPE, i);
                int from = i;
                stashes.add(new Member(
                        new Geometry(SHAPE.blocksPerShard(WHOLE), WHOLE.blockSize()),
                        new Blueprint(
                                real.maxAccesses(),
                                real.store(),
                                context -> new Drawing(real.factory().apply(context), paths, roundSizes)),
                        orams.stream().<Store>map(oram -> new Link(from, oram)).toList()));
            }
        }

        /** Checks each block against its count, and adds one to both. The counts are journaled with the blocks. */
        void increment(int shard, int[] blocks, int[] counts) {
            BlockService service = stashes.get(shard).driver().blocks();
            Lease[] lease = new Lease[1];
            lease[0] = service.lease(new Model.Callbacks(
                    () -> {
                        for (int block : blocks) {
                            assertThat(ByteBuffer.wrap(service.peek(block).bytes())
                                            .getInt())
                                    .as("block %d", block)
                                    .isEqualTo(counts[block]);
                            service.tables().ints("counts").set(block, ++counts[block]);
                            lease[0].write(
                                    block,
                                    ByteBuffer.allocate(WHOLE.blockSize())
                                            .putInt(counts[block])
                                            .array());
                        }
                        lease[0].close();
                    },
                    () -> {}));
            Arrays.stream(blocks).forEach(lease[0]::prefetch);
            stashes.get(shard).drain();
        }

        void recover(int shard, int[] counts) {
            faults.clear();
            stashes.get(shard).driver = null;
            Arrays.setAll(counts, stashes.get(shard).driver().blocks().tables().ints("counts")::get);
        }

        private final class Member implements StoreWatch {
            private final Assembly parts;
            private RoundDriver driver;

            Member(Geometry geometry, Blueprint blueprint, List<Store> stores) {
                parts = new Assembly(
                        geometry,
                        blueprint,
                        MasterKey.generate(entropy),
                        new byte[16],
                        new SimulatedJournal(faults),
                        stores,
                        this,
                        entropy,
                        new RoundMeters(new SimpleMeterRegistry()),
                        1 << 20,
                        false,
                        new double[0]);
                driver();
            }

            RoundDriver driver() {
                if (driver == null) {
                    driver = parts.blueprint().store() instanceof StoreNeed.Shards
                            ? RoundDriver.open(parts, Runnable::run, done -> {})
                            : RoundDriver.openBack(parts, parts.journal().recover(), Runnable::run, done -> {});
                }
                return driver;
            }

            void drain() {
                try {
                    for (int steps = 0; driver().step(Duration.ZERO); steps++) {
                        assertThat(steps).isLessThan(1000);
                    }
                } catch (Faults.Crash crash) {
                    driver = null;
                    throw crash;
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            }

            @Override
            public void waiting() {}

            @Override
            public void failed(StoreException cause) {
                throw new AssertionError(cause);
            }

            @Override
            public void answered() {}
        }

        private record Link(int from, Member oram) implements BackShard {
            @Override
            public Pending send(long round, byte[] request) {
                CompletableFuture<byte[]> reply = new CompletableFuture<>();
                oram.driver().mail().post(from, new byte[1], round, request, reply::complete);
                oram.drain();
                assertThat(reply).isDone();
                return reply::join;
            }

            @Override
            public String describe() {
                return "an ORAM shard";
            }

            @Override
            public void close() {}
        }

        private final class Tree implements Store {
            private final MemoryStore store = new MemoryStore();
            private final int number;

            Tree(int number) {
                this.number = number;
            }

            @Override
            public Reading read(byte[] labels) {
                faults.moment();
                reads[number] += labels.length == 0 ? 0 : 1;
                return store.read(labels);
            }

            @Override
            public void write(Batch batch, byte[] fence) {
                faults.moment();
                store.write(batch, fence);
            }

            @Override
            public String describe() {
                return "tree " + number;
            }

            @Override
            public void close() {}
        }
    }

    private record Drawing(Scheme scheme, UnaryOperator<Randomness> paths, List<Integer> sizes) implements Scheme {
        @Override
        public void fetch(Round round, List<Access> accesses) {
            sizes.add(accesses.size());
            scheme.fetch(
                    new ForwardingRound(round) {
                        @Override
                        public Randomness random() {
                            return paths.apply(super.random());
                        }
                    },
                    accesses);
        }

        @Override
        public void finish(Round round, List<Change> changes) {
            scheme.finish(round, changes);
        }
    }
}
