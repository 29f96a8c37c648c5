package org.oblivium.scheme.treebeard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.SettingException;
import org.oblivium.spi.Settings;

class TreebeardParametersTest {
    @ParameterizedTest
    @CsvSource({"1,0", "2,0", "3,1", "4,3", "8,8", "16,20", "24,33", "32,46"})
    void findsTheGreatestProvenEvictionRate(int realSlots, int rate) {
        assertThat(TreebeardParameters.provenEvictionRate(realSlots)).isEqualTo(rate);
    }

    @Test
    void theDefaultsAreProvenAndKeepLittleAtTheProxy() {
        for (int capacity : new int[] {Geometry.MIN_CAPACITY, 1000, 1 << 17, Geometry.MAX_CAPACITY}) {
            for (int blockSize : new int[] {Geometry.MIN_BLOCK_SIZE, 1024, 16 << 10, 256 << 10}) {
                TreebeardParameters parameters = read(capacity, blockSize, "");
                Forest forest = parameters.forest();
                assertThat((long) parameters.evictionRate() * forest.paths() / 2)
                        .isBetween((long) capacity, 2L * capacity);
                long topBlocks = ((1L << forest.topLevels()) - 1) * forest.trees() * parameters.realSlots();
                assertThat(topBlocks).isLessThanOrEqualTo(Math.min(capacity / 16, (32 << 20) / blockSize));
            }
        }
    }

    @Test
    void thePapersBucketsCanBeChosen() {
        assertThat(read(1 << 17, 1024, "real-slots=1 dummy-slots=6 trees=1 top-levels=0"))
                .extracting(TreebeardParameters::forest, TreebeardParameters::evictionRate)
                .containsExactly(new Forest(1, 19, 0), 1);
    }

    @ParameterizedTest
    @CsvSource({
        "1024, real-slots=16 eviction-rate=21, treebeard.eviction-rate must be from 1 to 20",
        "1024, real-slots=1 eviction-rate=10, treebeard.eviction-rate must be from 1 to 1",
        "1024, real-slots=0, treebeard.real-slots must be from 1 to 128",
        "1024, dummy-slots=0, treebeard.dummy-slots must be from 1 to 512",
        "1024, trees=0, treebeard.trees must be from 1 to 64",
        "1024, top-levels=13, treebeard.top-levels must be from 0 to 12",
        "1024, stash-limit=10, treebeard.stash-limit must be from 130 to",
        "1048576, real-slots=24, must add up to at most 9"
    })
    void refusesWhatIsUnsafeOrCannotWorkAndNamesTheRange(int blockSize, String settings, String message) {
        assertThatThrownBy(() -> read(1 << 17, blockSize, settings))
                .isInstanceOf(SettingException.class)
                .hasMessageContaining(message);
    }

    private static TreebeardParameters read(int capacity, int blockSize, String words) {
        Map<String, String> settings = Arrays.stream(words.split(" "))
                .filter(word -> !word.isEmpty())
                .map(word -> word.split("="))
                .collect(Collectors.toMap(pair -> "treebeard." + pair[0], pair -> pair[1]));
        return TreebeardParameters.read(new Geometry(capacity, blockSize), new Settings(settings));
    }
}
