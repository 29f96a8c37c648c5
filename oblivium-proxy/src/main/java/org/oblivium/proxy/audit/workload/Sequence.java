package org.oblivium.proxy.audit.workload;

import java.util.Arrays;

/**
 * Block accesses in order.
 *
 * @param capacity the blocks in the store, used or not
 * @param sample accesses of the same nature, which both the operator and the attacker are taken to have
 */
public record Sequence(String name, int capacity, int[] blocks, Kind[] kinds, int[] sample) {
    public int length() {
        return blocks.length;
    }

    /** How often each block is accessed. */
    public double[] counts() {
        return count(blocks);
    }

    /** How often each block occurs in the sample. */
    public double[] sampleCounts() {
        return count(sample);
    }

    /** How many accesses change their block, from {@code from} up to but not including {@code to}. */
    public int writes(int from, int to) {
        return (int)
                Arrays.stream(kinds, from, to).filter(kind -> kind != Kind.READ).count();
    }

    private double[] count(int[] accesses) {
        double[] counts = new double[capacity];
        for (int block : accesses) {
            counts[block]++;
        }
        return counts;
    }
}
