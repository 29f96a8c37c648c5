package org.oblivium.scheme.pancake;

/**
 * Turns a sample's counts into weights. Taken at face value, small counts are mostly noise: of equally popular blocks,
 * the lucky ones would get replicas that they never use and the unseen ones no allowance at all. If N(c) blocks were
 * seen c times, (c + 1) N(c + 1) / N(c) is a better guess for each of them, provided that both groups are large.
 *
 * <p>In a sample much smaller than the capacity, many blocks are seen once or twice and hardly any more often. The ratio
 * is then imprecise, but surely near zero, so it is used there too. Version 0 of the rule lacks this case.
 */
final class GoodTuring {
    static final int VERSION = 1;

    private static final int MAX_SPARSE_COUNT = 2;
    private static final int MIN_SPARSE_GROUP = 32;
    private static final int MAX_ADJUSTED = 1024;
    private static final int MIN_GROUP = 4;

    private GoodTuring() {}

    static double[] weights(int[] counts, long version) {
        int[] groups = new int[MAX_ADJUSTED + 1];
        for (int count : counts) {
            if (count <= MAX_ADJUSTED) {
                groups[count]++;
            }
        }
        double[] weights = new double[counts.length];
        for (int block = 0; block < counts.length; block++) {
            int count = counts[block];
            // The relative variance of a raw count is about 1/c, and that of the ratio 1/N(c) + 1/N(c + 1).
            boolean better =
                    count < MAX_ADJUSTED && Math.min(groups[count], groups[count + 1]) >= 2 * count + MIN_GROUP;
            if (better) {
                weights[block] = (count + 1.0) * groups[count + 1] / groups[count];
            } else if (version > 0 && count > 0 && count <= MAX_SPARSE_COUNT && groups[count] >= MIN_SPARSE_GROUP) {
                weights[block] = (count + 1.0) * (groups[count + 1] + 1) / groups[count];
            } else {
                weights[block] = count;
            }
        }
        return weights;
    }
}
