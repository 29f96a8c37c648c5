package org.oblivium.scheme.pancake;

/**
 * The two distributions of the paper's Equation 1, over blocks. A block with R replicas and load L (its probability
 * times n) gets L/n of the real draws and (R - L)/n of the fake ones. With a fair coin between the two and a uniform
 * choice of replica, every slot is drawn with probability 1/2n.
 */
record Smoothing(AliasTable real, AliasTable fake) {
    static Smoothing of(double[] loads, Layout layout) {
        double[] shortfalls = new double[loads.length + 1];
        for (int block = 0; block < loads.length; block++) {
            shortfalls[block] = Math.max(0, layout.replicas(block) - loads[block]);
        }
        shortfalls[layout.dummy()] = layout.replicas(layout.dummy());
        return new Smoothing(new AliasTable(loads), new AliasTable(shortfalls));
    }
}
