package org.oblivium.contract;

import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;

/** Ways to choose blocks, which an oblivious scheme must make look alike. */
public enum Workload {
    UNIFORM,
    ZIPF,
    SINGLE_KEY,
    CYCLIC;

    /** A stream of blocks. The cyclic one goes round a quarter of them. */
    public IntSupplier over(int blocks, long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        AtomicInteger count = new AtomicInteger();
        return switch (this) {
            case UNIFORM -> () -> random.nextInt(blocks);
            case ZIPF -> zipf(blocks, random);
            case SINGLE_KEY -> () -> 7;
            case CYCLIC -> () -> count.getAndIncrement() % (blocks / 4);
        };
    }

    private static IntSupplier zipf(int blocks, SplittableRandom random) {
        double[] cumulative = IntStream.range(0, blocks)
                .mapToDouble(rank -> Math.pow(rank + 1, -0.99))
                .toArray();
        Arrays.parallelPrefix(cumulative, Double::sum);
        return () -> {
            int found = Arrays.binarySearch(cumulative, random.nextDouble(cumulative[blocks - 1]));
            return found < 0 ? -found - 1 : found;
        };
    }
}
