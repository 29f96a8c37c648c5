package org.oblivium.round;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class PaddingTest {
    private long now;

    private Padding padding(int percent) {
        return new Padding(percent, () -> now, due -> now = Math.max(now, due));
    }

    /** Returns how long the stretch took, as the store sees it. */
    private long run(Padding padding, int place, int size, long work) {
        long start = now;
        padding.begin();
        now += work;
        padding.hold(place, size);
        return now - start;
    }

    private void learn(Padding padding, int size, long quick, long slow) {
        for (int i = 0; i < 64; i++) {
            run(padding, Padding.COMMIT, size, i % 2 == 0 ? quick : slow);
        }
    }

    @Test
    void quickAndSlowWorkOfOneSizeTakeTheSameTime() {
        Padding padding = padding(20);
        learn(padding, 100, 1000, 1300);

        assertThat(run(padding, Padding.COMMIT, 100, 1000)).isEqualTo(1300);
        assertThat(run(padding, Padding.COMMIT, 100, 1300)).isEqualTo(1300);
    }

    @Test
    void otherSizesAndPlacesAreNotHeldForIt() {
        Padding padding = padding(20);
        learn(padding, 1000, 50_000, 60_000);

        assertThat(run(padding, Padding.COMMIT, 10, 500)).isEqualTo(500);
        assertThat(run(padding, Padding.COMMIT, 500, 500)).isEqualTo(500);
        assertThat(run(padding, 1, 1000, 500)).isEqualTo(500);
    }

    @Test
    void oneSlowRunDoesNotShowInTheNext() {
        Padding padding = padding(20);
        learn(padding, 100, 1000, 1300);

        assertThat(run(padding, Padding.COMMIT, 100, 9000)).isEqualTo(9000);
        assertThat(run(padding, Padding.COMMIT, 100, 1000)).isEqualTo(1300);
    }

    @Test
    void theAddedTimeKeepsToItsShareHoweverLongTheTail() {
        Padding padding = padding(20);
        Random random = new Random(1);
        long[] work = LongStream.generate(() -> (long) (1000 * Math.exp(random.nextGaussian())))
                .limit(20_000)
                .toArray();

        double added = LongStream.of(work)
                .map(nanos -> run(padding, Padding.COMMIT, 100, nanos) - nanos)
                .average()
                .orElseThrow();

        assertThat(added).isBetween(180.0, 230.0);
    }

    @Test
    void aSpellOfStallsIsSoonForgottenAndNeverHoldsLong() {
        Padding padding = padding(20);
        learn(padding, 100, 5_000_000_000L, 5_000_000_000L);

        assertThat(run(padding, Padding.COMMIT, 100, 1000)).isEqualTo(100_000_000);
        learn(padding, 100, 1000, 1000);
        assertThat(run(padding, Padding.COMMIT, 100, 1000)).isEqualTo(1000);
    }

    @Test
    void nothingIsHeldAtZeroPercent() {
        Padding padding = padding(0);
        learn(padding, 100, 1000, 1300);

        assertThat(run(padding, Padding.COMMIT, 100, 900)).isEqualTo(900);
    }
}
