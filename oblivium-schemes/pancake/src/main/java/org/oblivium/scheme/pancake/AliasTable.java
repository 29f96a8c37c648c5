package org.oblivium.scheme.pancake;

import org.oblivium.spi.Randomness;

/**
 * Draws an index in proportion to its weight, in constant time, by Walker's alias method. Equal weights give equal
 * tables on every JDK, which a round that is run again relies on.
 */
final class AliasTable {
    /** For each column, the chance that it yields its own index and not its alias. */
    private final double[] kept;

    private final int[] aliases;

    /** The weights may have any scale. None is negative, and one at least is positive. */
    AliasTable(double[] weights) {
        int count = weights.length;
        double total = 0;
        for (double weight : weights) {
            total += weight;
        }
        kept = new double[count];
        aliases = new int[count];
        // Two stacks in one array: the underfull columns grow from the front, and the others from the back.
        int[] stacks = new int[count];
        int under = 0;
        int over = count;
        for (int i = 0; i < count; i++) {
            kept[i] = weights[i] * count / total;
            aliases[i] = i;
            stacks[kept[i] < 1 ? under++ : --over] = i;
        }
        while (under > 0 && over < count) {
            int column = stacks[--under];
            int donor = stacks[over];
            aliases[column] = donor;
            kept[donor] -= 1 - kept[column];
            if (kept[donor] < 1) {
                over++;
                stacks[under++] = donor;
            }
        }
    }

    int draw(Randomness random) {
        int column = random.nextInt(kept.length);
        return random.nextDouble() < kept[column] ? column : aliases[column];
    }
}
