package org.oblivium.proxy.audit.workload;

import java.util.function.IntSupplier;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** A reader who follows links: each key leads to a few others, and popular keys are linked to more often. */
final class MarkovChain implements IntSupplier {
    private static final int LINKS = 3;
    private static final double POPULARITY_EXPONENT = 0.5;
    private static final double JUMP_CHANCE = 0.05;

    private final int[][] links;
    private final Distribution[] choices;
    private final RandomGenerator random;
    private int key;

    MarkovChain(int keys, RandomGenerator random) {
        this.random = random;
        Distribution popularity = Distribution.zipf(keys, POPULARITY_EXPONENT);
        links = new int[keys][];
        choices = new Distribution[keys];
        for (int from = 0; from < keys; from++) {
            links[from] = IntStream.generate(() -> popularity.draw(random))
                    .limit(LINKS)
                    .toArray();
            choices[from] = new Distribution(random.doubles(LINKS).map(weight -> weight * weight + 0.01));
        }
    }

    @Override
    public int getAsInt() {
        key = random.nextDouble() < JUMP_CHANCE ? random.nextInt(links.length) : links[key][choices[key].draw(random)];
        return key;
    }
}
