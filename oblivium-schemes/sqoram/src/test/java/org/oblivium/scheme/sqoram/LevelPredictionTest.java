package org.oblivium.scheme.sqoram;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Checks the closed forms of {@link Run} and {@link Layout} against the paper's text, played out step by step. */
class LevelPredictionTest {
    private static final int LAST_LEVEL = 5;

    /** A level that switches buffers when its write buffer is full. A generation is the set of flushes that it holds. */
    private static final class Level {
        final BitSet[][] complete = {{new BitSet(), new BitSet()}, {new BitSet(), new BitSet()}};
        int writeBuffer;
        int buckets;
        boolean merging;

        BitSet merged() {
            BitSet both = (BitSet) complete[1 - writeBuffer][0].clone();
            both.or(complete[1 - writeBuffer][1]);
            return both;
        }
    }

    @Test
    void thePredictionAgreesWithASearchOfAllLevels() {
        List<Level> levels = Stream.generate(Level::new).limit(LAST_LEVEL).toList();
        BitSet last = new BitSet();
        int lastBuckets = 0;
        for (int flush = 0; flush < 400; flush++) {
            if (levels.get(LAST_LEVEL - 1).merging && ++lastBuckets % (1 << LAST_LEVEL) == 0) {
                last.or(levels.get(LAST_LEVEL - 1).merged());
            }
            for (int i = LAST_LEVEL - 1; i >= 0; i--) {
                BitSet own = new BitSet();
                own.set(flush);
                boolean fed = i == 0 || levels.get(i - 1).merging;
                assertThat(Run.writtenAt(i, flush) != null).isEqualTo(fed);
                if (fed) {
                    writeBucket(
                            levels.get(i),
                            i,
                            flush,
                            i == 0 ? own : levels.get(i - 1).merged());
                }
            }
            for (int written = 0; written <= flush; written++) {
                Run run = Run.holding(written, flush + 1, LAST_LEVEL);
                List<Integer> predicted = run.level() == LAST_LEVEL
                        ? List.of(LAST_LEVEL)
                        : List.of(run.level(), run.buffer(), run.generation());
                assertThat(predicted).isEqualTo(last.get(written) ? List.of(LAST_LEVEL) : deepest(levels, written));
            }
        }
    }

    @Test
    void everySlotHasExactlyOneUse() {
        for (int bucketBlocks : new int[] {1, 3, 7, 8, 50, 300}) {
            Layout layout = new Layout(200, bucketBlocks, 16);
            List<Long> slots = new ArrayList<>();
            for (int level = 0; level <= layout.lastLevel; level++) {
                boolean last = level == layout.lastLevel;
                for (int number = 0; number < (last ? 1 : 4); number++) {
                    Run run = new Run(level, number);
                    IntStream.range(0, last ? 200 : layout.positions(run))
                            .forEach(at -> slots.add(layout.entry(run, at).name()));
                    for (int height = 0; !last && height <= layout.rootHeight(run); height++) {
                        for (int index = 0; index < layout.nodes(run, height); index++) {
                            slots.add(layout.node(run, height, index).name());
                        }
                    }
                }
            }
            assertThat(slots)
                    .doesNotHaveDuplicates()
                    .hasSize((int) layout.slots())
                    .allMatch(slot -> slot >= 0 && slot < layout.slots());
        }
    }

    private static void writeBucket(Level level, int number, int flush, BitSet contents) {
        int generation = level.buckets >> number;
        Run run = Run.writtenAt(number, flush);
        assertThat(List.of(run.buffer(), run.generation(), run.bucketAt(flush)))
                .containsExactly(level.writeBuffer, generation, level.buckets % (1 << number));
        level.buckets++;
        level.complete[level.writeBuffer][generation] = level.buckets % (1 << number) == 0 ? contents : new BitSet();
        if (level.buckets == 2 << number) {
            level.writeBuffer = 1 - level.writeBuffer;
            level.buckets = 0;
            level.merging = true;
        }
    }

    private static List<Integer> deepest(List<Level> levels, int flush) {
        List<Integer> found = null;
        for (int level = 0; level < levels.size(); level++) {
            for (int place = 0; place < 4; place++) {
                if (levels.get(level).complete[place / 2][place % 2].get(flush)) {
                    found = List.of(level, place / 2, place % 2);
                }
            }
        }
        return found;
    }
}
