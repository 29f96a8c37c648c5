package org.oblivium.scheme.pancake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.SettingException;
import org.oblivium.spi.Settings;
import org.oblivium.spi.StoreNeed;

class PancakeParametersTest {
    @ParameterizedTest
    @CsvSource({"1,30", "8,59", "50,178", "100,303", "200,600", "1024,3072"})
    void aRoundIsThreePerAccessOrEnoughCoinsForItsAccesses(int accesses, int objects) {
        assertThat(read(4096, 1024, Map.of()).batchSizes().objects(accesses)).isEqualTo(objects);
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 17, 300, 900})
    void theLeastBatchSizeLeavesJustEnoughCoins(int accesses) {
        int coins = new BatchSizes(2, Integer.MAX_VALUE).objects(accesses);
        assertThat(chanceOfFewerHeads(coins, accesses)).isLessThanOrEqualTo(0x1p-30);
        assertThat(chanceOfFewerHeads(coins - 1, accesses)).isGreaterThan(0x1p-30);
    }

    @Test
    void theDefaultsSuitEveryGeometry() {
        for (int capacity : new int[] {Geometry.MIN_CAPACITY, 1000, Geometry.MAX_CAPACITY}) {
            for (int blockSize : new int[] {Geometry.MIN_BLOCK_SIZE, Geometry.MAX_BLOCK_SIZE}) {
                BatchSizes sizes = read(capacity, blockSize, Map.of()).batchSizes();
                assertThat((long) sizes.objects(sizes.maxAccesses()) * blockSize)
                        .isLessThanOrEqualTo(StoreNeed.MAX_ROUND_BYTES);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "pancake.batch-size, 1, from 2 to 16",
        "pancake.window, 4095, from 4096 to 268435456",
        "pancake.check-interval, 63, from 64 to 65536",
        "pancake.check-interval, 65537, from 64 to 65536",
        "pancake.first-estimate, 65537, from 8 to 65536",
        "pancake.significance, 0, from 1.0E-12 to 0.05",
        "pancake.update-cache-bytes, 1kb, from 16384 to"
    })
    void refusesWhatCannotWorkAndNamesTheRange(String name, String value, String range) {
        assertThatThrownBy(() -> read(4096, 1024, Map.of(name, value)))
                .isInstanceOf(SettingException.class)
                .hasMessageStartingWith(name)
                .hasMessageContaining(range);
    }

    private static double chanceOfFewerHeads(int coins, int heads) {
        double logTerm = -coins * Math.log(2);
        double sum = 0;
        for (int k = 0; k < heads; k++) {
            sum += Math.exp(logTerm);
            logTerm += Math.log((coins - k) / (k + 1.0));
        }
        return sum;
    }

    private static PancakeParameters read(int capacity, int blockSize, Map<String, String> settings) {
        return PancakeParameters.read(new Geometry(capacity, blockSize), new Settings(settings));
    }
}
