package org.oblivium.proxy.advise;

import java.util.function.UnaryOperator;
import org.oblivium.proxy.audit.recording.Rig;
import org.oblivium.proxy.audit.workload.Kind;

/**
 * The rule of section 6.3.2 of the ORTOA paper: one round trip with large messages beats two with small ones if c > p + o. Each
 * term is in milliseconds, for one round.
 *
 * @param roundTrip c
 * @param processing p, the work that the one-trip scheme does beyond the other's, as timed on this machine
 * @param transfer o, the time that its extra bytes take on the link
 */
record OneRoundRule(double roundTrip, double processing, double transfer) {
    private static final int MAX_TIMED_ROUNDS = 200;
    private static final long MAX_TIMED_NANOS = 1_000_000_000;

    static OneRoundRule weigh(Choice oneTrip, Choice twoTrips, Needs needs) {
        int accesses = Math.min(needs.clients(), oneTrip.blueprint().maxAccesses());
        double extraBytes = accesses * (bytes(oneTrip, needs) - bytes(twoTrips, needs));
        return new OneRoundRule(
                needs.roundTripMillis(),
                Math.max(0, roundMillis(oneTrip, accesses) - roundMillis(twoTrips, accesses)),
                extraBytes * Byte.SIZE / (needs.linkMegabits() * 1000));
    }

    boolean favoursOneTrip() {
        return roundTrip > processing + transfer;
    }

    private static double bytes(Choice choice, Needs needs) {
        return Forecast.of(choice, needs.data(), needs.clients()).orElseThrow().bytesPerAccess();
    }

    /** Times rounds in memory, and returns the quickest, which is the one least disturbed by the compiler and by other programs. */
    private static double roundMillis(Choice choice, int accesses) {
        Rig rig = new Rig(choice.geometry(), choice.blueprint(), UnaryOperator.identity(), new double[0], 0);
        long quickest = Long.MAX_VALUE;
        long began = System.nanoTime();
        for (int round = 0;
                round < 2 || (round < MAX_TIMED_ROUNDS && System.nanoTime() - began < MAX_TIMED_NANOS);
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
