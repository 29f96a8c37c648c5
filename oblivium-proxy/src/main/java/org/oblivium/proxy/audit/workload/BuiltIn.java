package org.oblivium.proxy.audit.workload;

import it.unimi.dsi.fastutil.ints.IntArrays;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.oblivium.spi.SettingException;

/** Makes the workloads that need no trace. Each key is one block, and half the accesses write unless a name says so. */
public final class BuiltIn {
    public static final List<String> NAMES = List.of("zipf", "uniform", "hot-key", "moving", "markov", "read-heavy");

    /** The size of the published attack on Pancake. */
    private static final int MARKOV_KEYS = 500;

    private static final int SAMPLE_LENGTH = 400_000;
    private static final double ZIPF_EXPONENT = 0.99;
    private static final int HOT_SET = 32;
    private static final double HOT_SET_SHARE = 0.9;
    private static final int HOT_SET_PLACES = 8;
    private static final double RARE = 0.05;

    private final int keys;
    private final int length;
    private final long seed;
    private final int[] blockOfRank;
    private final Sequence uniform;
    private final Sequence zipf;

    /** Gives the rank of the key for one access out of a run of them. */
    private interface Source {
        int rank(int index, int outOf);
    }

    public BuiltIn(int keys, int length, long seed) {
        this.keys = keys;
        this.length = length;
        this.seed = seed;
        blockOfRank = IntArrays.shuffle(IntStream.range(0, keys).toArray(), new Random(seed));
        RandomGenerator random = randomFor("independent");
        Distribution popularity = Distribution.zipf(keys, ZIPF_EXPONENT);
        uniform = draw("uniform", (index, outOf) -> random.nextInt(keys));
        zipf = draw("zipf", (index, outOf) -> popularity.draw(random));
    }

    /** The workload of one of the {@link #NAMES}. */
    public Workload named(String name) {
        RandomGenerator random = randomFor(name);
        return switch (name) {
            case "zipf" -> independent("Independent requests with Zipf's skew, at an exponent of 0.99.", zipf, uniform);
            case "uniform" ->
                independent("Independent requests, with every key as likely as any other.", uniform, zipf);
            case "hot-key" ->
                independent(
                        "One key gets half the requests.",
                        draw(name, (index, outOf) -> random.nextBoolean() ? 0 : random.nextInt(keys)),
                        uniform);
            case "moving" ->
                independent(
                        "A set of 32 keys gets 90% of the requests, and moves seven times.",
                        draw(name, (index, outOf) -> movingRank((int) ((long) index * HOT_SET_PLACES / outOf), random)),
                        uniform);
            case "markov" -> markov(random);
            case "read-heavy" ->
                independent(
                        "Zipf requests of which 5% write. Its rival has the same keys and 95% writes.",
                        withWrites(name, RARE), withWrites("write-heavy", 1 - RARE));
            default ->
                throw new SettingException(
                        "--workload must be one of " + String.join(", ", NAMES) + ", not '" + name + "'");
        };
    }

    private int movingRank(int place, RandomGenerator random) {
        return random.nextDouble() < HOT_SET_SHARE
                ? (place * HOT_SET + random.nextInt(HOT_SET)) % keys
                : random.nextInt(keys);
    }

    /** Pairs of keys are rarer than keys, so this one runs three times as long. */
    private Workload markov(RandomGenerator random) {
        int capacity = Math.min(keys, MARKOV_KEYS);

        MarkovChain chain = new MarkovChain(capacity, random);
        int[] blocks = IntStream.generate(chain).limit(3L * length).toArray();
        int[] sample = IntStream.generate(chain).limit(SAMPLE_LENGTH).toArray();
        int[] shuffled = Arrays.copyOf(IntArrays.shuffle(blocks.clone(), new Random(seed)), length);
        return new Workload(
                "Each request follows a link from the one before. Its rival has the same requests in random order.",
                new Sequence("markov", capacity, blocks, kinds(3 * length, 0.5), sample),
                new Sequence("shuffled", capacity, shuffled, kinds(length, 0.5), sample),
                true,
                List.of());
    }

    private static Workload independent(String description, Sequence sequence, Sequence rival) {
        return new Workload(description, sequence, rival, false, List.of());
    }

    private Sequence withWrites(String name, double share) {
        return new Sequence(name, keys, zipf.blocks(), kinds(length, share), zipf.sample());
    }

    private Sequence draw(String name, Source source) {
        return new Sequence(name, keys, blocks(source, length), kinds(length, 0.5), blocks(source, SAMPLE_LENGTH));
    }

    private int[] blocks(Source source, int count) {
        return IntStream.range(0, count)
                .map(index -> blockOfRank[source.rank(index, count)])
                .toArray();
    }

    /** The same share gives the same kinds, so that rivals differ in their keys alone. */
    private Kind[] kinds(int count, double writeShare) {
        return randomFor("kinds")
                .doubles(count)
                .mapToObj(chance -> chance < writeShare ? Kind.WRITE : Kind.READ)
                .toArray(Kind[]::new);
    }

    private RandomGenerator randomFor(String purpose) {
        return new SplittableRandom(31 * seed + purpose.hashCode());
    }
}
