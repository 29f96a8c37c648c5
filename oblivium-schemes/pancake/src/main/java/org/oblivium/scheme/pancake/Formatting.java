package org.oblivium.scheme.pancake;

import java.nio.ByteBuffer;
import org.oblivium.spi.IntTable;
import org.oblivium.spi.ObjectId;
import org.oblivium.spi.Prf;
import org.oblivium.spi.Round;
import org.oblivium.spi.SchemeContext;

/**
 * Writes the 2n slots in a secret order. In the order of their numbers, each step would show the store which labels are
 * first replicas, and of roughly which blocks. The order comes from the PRF, so a restart finds the same one.
 */
final class Formatting {
    private static final int STEP_BYTES = 4 << 20;
    private static final int MAX_STEP = 8192;
    private static final int WRITTEN = 0;

    private final int slots;
    private final int step;
    private final Prf prf;
    private final IntTable progress;
    private int[] order = {};

    Formatting(int slots, int blockSize, SchemeContext context) {
        this.slots = slots;
        step = Math.min(MAX_STEP, STEP_BYTES / blockSize);
        prf = context.prf("format-order");
        progress = context.tables().ints("format-progress");
    }

    boolean hasBegun() {
        return progress.get(WRITTEN) > 0;
    }

    /** Returns the share that is done. */
    double step(Round round) {
        if (order.length == 0) {
            order = shuffled();
        }
        int end = Math.min(slots, progress.get(WRITTEN) + step);
        for (int i = progress.get(WRITTEN); i < end; i++) {
            round.writeZeros(ObjectId.fixed(order[i], 0));
        }
        progress.set(WRITTEN, end);
        if (end == slots) {
            order = new int[0];
        }
        return (double) end / slots;
    }

    private int[] shuffled() {
        int[] shuffled = new int[slots];
        ByteBuffer input = ByteBuffer.allocate(Prf.BYTES);
        for (int slot = 0; slot < slots; slot++) {
            long random =
                    ByteBuffer.wrap(prf.apply(input.putInt(0, slot).array())).getLong();
            int place = (int) Long.remainderUnsigned(random, slot + 1L);
            shuffled[slot] = shuffled[place];
            shuffled[place] = slot;
        }
        return shuffled;
    }
}
