package org.oblivium.round;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.store.Batch;

class RecentBatchesTest {
    @ParameterizedTest
    @ValueSource(ints = {0, 1000, 65_536, 300_001})
    void keepsTheLongestRunOfLastBatchesThatFits(int capacity) {
        SplittableRandom random = new SplittableRandom(capacity);
        RecentBatches recent = new RecentBatches(capacity);
        List<Batch> all = new ArrayList<>();
        for (int number = 0; number < 100; number++) {
            Batch batch = new Batch(
                    new byte[16], new byte[random.nextInt(random.nextBoolean() ? 500 : 90_000)], new byte[32]);
            Stream.of(batch.labels(), batch.objects(), batch.deletes()).forEach(random::nextBytes);
            all.add(batch);
            recent.add(number, batch);

            int oldest = Math.max(0, number - 1);
            for (long bytes = 0; oldest > 0 && (bytes += all.get(oldest - 1).bytes() + 128) <= capacity; ) {
                oldest--;
            }
            assertThat(recent.after(-1))
                    .isEqualTo(IntStream.rangeClosed(oldest, number)
                            .asLongStream()
                            .boxed()
                            .toList());
            Batch kept = recent.get(oldest);
            assertThat(kept.labels()).isEqualTo(all.get(oldest).labels());
            assertThat(Arrays.equals(kept.objects(), all.get(oldest).objects())).isTrue();
            assertThat(kept.deletes()).isEqualTo(all.get(oldest).deletes());
        }
    }
}
