package org.oblivium.proxy.audit.attack;

import it.unimi.dsi.fastutil.ints.IntArrays;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;

/** Orders things by how often they occur. */
public final class Ranking {
    private Ranking() {}

    /** The indexes of the counts above zero, greatest first. Ties fall in an order that says nothing. */
    public static int[] of(double[] counts) {
        int[] order =
                IntStream.range(0, counts.length).filter(i -> counts[i] > 0).toArray();
        IntArrays.shuffle(order, new Random(Arrays.hashCode(counts)));
        IntArrays.stableSort(order, (a, b) -> Double.compare(counts[b], counts[a]));
        return order;
    }
}
