package org.oblivium.proxy.advise;

import java.util.function.UnaryOperator;
import org.oblivium.proxy.audit.recording.Rig;
import org.oblivium.proxy.audit.workload.Kind;

/**
 * ORTOA's rule from its section 6.3.2: one round trip with large messages beats two with small ones if c > p + o. Each
 * term is in milliseconds, for one round.
 *
 * @param roundTrip c
 * @param processing p, the work that ORTOA does beyond the baseline's, as timed on this machine
 * @param transfer o, the time that its extra bytes take on the link
 */
record OneRoundRule(double roundTrip, double processing, double transfer) {
    private static final int MOST_TIMED_ROUNDS = 200;
    private static final long MOST_TIMED_NANOS = 1_000_000_000;

    static OneRoundRule weigh(Choice ortoa, Choice baseline, Needs needs) {
        int accesses = Math.min(needs.clients(), ortoa.blueprint().maxAccesses());
        double extraBytes = accesses * (bytes(ortoa, needs) - bytes(baseline, needs));
        return new OneRoundRule(
                needs.roundTripMillis(),
                Math.max(0, roundMillis(ortoa, accesses) - roundMillis(baseline, accesses)),
                extraBytes * Byte.SIZE / (needs.linkMegabits() * 1000));
    }

    boolean favoursOrtoa() {
        return roundTrip > processing + transfer;
    }

    private static double bytes(Choice choice, Needs needs) {
        return Forecast.of(choice, needs.data(), needs.clients()).orElseThrow().bytesPerAccess();
    }

    /** The quickest round is the one least disturbed by the compiler and by other programs. */
    private static double roundMillis(Choice choice, int accesses) {
        Rig rig = new Rig(choice.geometry(), choice.blueprint(), UnaryOperator.identity(), new double[0], 0);
        long quickest = Long.MAX_VALUE;
        long began = System.nanoTime();
        for (int round = 0;
                round < 2 || (round < MOST_TIMED_ROUNDS && System.nanoTime() - began < MOST_TIMED_NANOS);
                round++) {
            long start = System.nanoTime();
            for (int block = 0; block < accesses; block++) {
                rig.access(block, Kind.WRITE);
            }
            rig.drain();
            // The first round creates the objects, which skips the step.
            quickest = round == 0 ? quickest : Math.min(quickest, System.nanoTime() - start);
        }
        return (double) quickest / 1e6;
    }
}
