package org.oblivium.proxy.audit.attack;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A leak is reported when it is there, and hardly ever when it is not. */
class TallyTest {
    private static final int RUNS = 2000;
    private static final int TRIALS = 2000;

    /** With streaks of 50 equal answers, Wilson's interval alone would report a leak in about a third of the runs. */
    @ParameterizedTest
    @CsvSource({"0.5, 1, 0, 5", "0.5, 50, 0, 5", "0.6, 1, 1990, 2000"})
    void countsTheRunsThatBeatGuessing(double skill, int streak, long least, long most) {
        SplittableRandom random = new SplittableRandom(1);
        long wins = IntStream.range(0, RUNS)
                .mapToObj(run -> play(skill, streak, random))
                .filter(Score::beatsGuessing)
                .count();
        assertThat(wins).isBetween(least, most);
    }

    @Test
    void givesNoScoreForAFewQuestions() {
        Tally tally = new Tally();
        IntStream.range(0, 30).forEach(trial -> tally.mark(trial / 30.0, 1, 1));
        assertThat(tally.score()).isEmpty();
    }

    private static Score play(double skill, int streak, RandomGenerator random) {
        Tally tally = new Tally();
        int answer = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            answer = trial % streak != 0 ? answer : random.nextDouble() < skill ? 1 : -1;
            tally.mark((double) trial / TRIALS, 1, answer);
        }
        return tally.score().orElseThrow();
    }
}
