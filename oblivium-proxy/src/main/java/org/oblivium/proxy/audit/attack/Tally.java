package org.oblivium.proxy.audit.attack;

import java.util.Arrays;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Marks answers. Neighbouring rounds are not independent, so the interval is the wider of two: Wilson's, and Student's
 * over the means of twenty stretches of the run.
 */
public final class Tally {
    private static final int STRETCHES = 20;
    private static final int MIN_TRIALS = 40;
    private static final double TIE = 1e-9;

    // The quantiles for Score.CONFIDENCE: the normal one, and Student's with 19 degrees of freedom.
    private static final double NORMAL = 3.291;
    private static final double STUDENT = 3.883;

    private final double[] right = new double[STRETCHES];
    private final int[] asked = new int[STRETCHES];

    /**
     * Marks an answer by its sign. A truth of zero is no question, and an answer of zero is half right.
     *
     * @param when the place in the run, from 0 up to but not including 1
     */
    public void mark(double when, double truth, double answer) {
        if (truth != 0) {
            int stretch = (int) (when * STRETCHES);
            asked[stretch]++;
            right[stretch] += Math.abs(answer) < TIE ? 0.5 : truth * answer > 0 ? 1 : 0;
        }
    }

    /** The score, unless there were too few questions for one. */
    public Optional<Score> score() {
        int trials = Arrays.stream(asked).sum();
        long stretches = Arrays.stream(asked).filter(count -> count > 0).count();
        if (trials < MIN_TRIALS || stretches < STRETCHES / 2) {
            return Optional.empty();
        }
        double success = Arrays.stream(right).sum() / trials;
        double squares = IntStream.range(0, STRETCHES)
                .mapToDouble(i -> Math.pow(right[i] - success * asked[i], 2))
                .sum();
        double student = STUDENT * Math.sqrt(squares * STRETCHES / (STRETCHES - 1)) / trials;
        double pull = NORMAL * NORMAL / trials;
        double centre = (success + pull / 2) / (1 + pull);
        double wilson = Math.sqrt(pull * success * (1 - success) + pull * pull / 4) / (1 + pull);
        return Optional.of(new Score(
                trials,
                success,
                Math.max(0, Math.min(centre - wilson, success - student)),
                Math.min(1, Math.max(centre + wilson, success + student))));
    }
}
