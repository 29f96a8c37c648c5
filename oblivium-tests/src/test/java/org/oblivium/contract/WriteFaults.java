package org.oblivium.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.SplittableRandom;
import org.oblivium.io.Failure;

/** Decides which of a store's writes are applied in part and answered with an error. Any thread may ask. */
public final class WriteFaults {
    private int writesToPass;
    private int writesToFail;
    private int struck;

    /** Whether the write at hand is to fail. */
    public synchronized boolean strikes() {
        if (writesToFail == 0 || writesToPass-- > 0) {
            return false;
        }
        writesToFail--;
        struck++;
        return true;
    }

    /** Lets some writes pass, and then fails this many. */
    public synchronized void plan(int passing, int failing) {
        writesToPass = passing;
        writesToFail = failing;
    }

    private synchronized int struck() {
        return struck;
    }

    /**
     * Rule D7: no block is lost or wrong. In turn, the store fails one write, or fails all until the proxy gives up and is
     * started again, which then meets one more failure.
     */
    public void check(Simulation simulation, Model model, int turns, long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        for (int turn = 0; turn < turns; turn++) {
            int before = struck();
            if (turn % 2 == 0) {
                plan(random.nextInt(8), 1);
                for (int commits = 0; struck() == before; commits++) {
                    assertThat(commits).as("commits without a write").isLessThan(1000);
                    model.run(1);
                }
                model.run(2);
            } else {
                plan(random.nextInt(8), Integer.MAX_VALUE);
                assertThatThrownBy(() -> model.run(1000))
                        .isInstanceOf(Failure.class)
                        .hasMessageContaining("out of memory");
                plan(random.nextInt(3), 1);
                model.recover();
            }
        }
        plan(0, 0);
        assertThat(model.readAll()).isEmpty();
        assertThat(simulation.meters.lostBlocks()).isZero();
    }
}
