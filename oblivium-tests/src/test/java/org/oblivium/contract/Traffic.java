package org.oblivium.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;

/** Sends a stream of blocks through a simulation in rounds of one size, and reads the scheme's meters. */
record Traffic(Simulation simulation, int roundSize) {
    void send(IntSupplier blocks, long requests, boolean writing) {
        for (long sent = 0; sent < requests; sent += roundSize) {
            simulation.access(IntStream.generate(blocks).limit(roundSize).toArray(), writing);
        }
    }

    /** Reads until the condition holds, and returns how many requests that took. It fails past {@code most}. */
    long readUntil(IntSupplier blocks, long most, BooleanSupplier condition) {
        long sent = 0;
        for (; !condition.getAsBoolean(); sent += roundSize) {
            assertThat(sent).as("requests sent while waiting").isLessThan(most);
            send(blocks, roundSize, false);
        }
        return sent;
    }

    double meter(String name) {
        return simulation.meters.schemeFigures().get(name);
    }

    /** The same stream with its popular blocks in other places, chosen by the seed. */
    static IntSupplier scattered(IntSupplier blocks, int capacity, long seed) {
        List<Integer> places =
                new ArrayList<>(IntStream.range(0, capacity).boxed().toList());
        Collections.shuffle(places, new Random(seed));
        return () -> places.get(blocks.getAsInt());
    }

    /** The weights of {@link Workload#ZIPF}. */
    static double[] zipfFrequencies(int capacity) {
        return IntStream.range(0, capacity)
                .mapToDouble(rank -> Math.pow(rank + 1, -0.99))
                .toArray();
    }
}
