package org.oblivium.crypto;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;
import org.oblivium.spi.Prf;

class AesPrfTest {
    @Test
    void aRunOfNumbersGivesWhatEachGivesAlone() {
        Prf prf = new AesPrf(new byte[32]);
        for (int count : new int[] {2560, 1, 7, 7}) {
            long low = (5L << Integer.SIZE) - 3;
            ByteBuffer inputs = ByteBuffer.allocate(count * Prf.BYTES);
            for (int i = 0; i < count; i++) {
                inputs.putLong(count).putLong(low + i);
            }
            byte[] outputs = new byte[inputs.capacity()];
            prf.applyFrom(count, low, outputs);
            assertThat(outputs).isEqualTo(prf.apply(inputs.array()));

            Prf oneByOne = prf::apply;
            byte[] byDefault = new byte[outputs.length];
            oneByOne.applyFrom(count, low, byDefault);
            assertThat(byDefault).isEqualTo(outputs);
        }
    }
}
