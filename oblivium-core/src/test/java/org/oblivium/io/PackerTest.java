package org.oblivium.io;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PackerTest {
    /** Some of these lengths put the number behind the bytes across the end of a piece. */
    @ParameterizedTest
    @ValueSource(ints = {0, 60, 64, 262_135, 262_140, 262_141, 262_142, 3_000_000})
    void aRecordOfAnyLengthIsReadBack(int length) {
        byte[] value = new byte[length];
        new Random(length).nextBytes(value);
        Packer packer = new Packer().bytes(value).number(-1).text("end");

        byte[] packed = packer.toBytes();
        Unpacker unpacker = new Unpacker(packed);
        assertThat(packer.size()).isEqualTo(packed.length);
        assertThat(unpacker.bytes()).isEqualTo(value);
        assertThat(unpacker.number()).isEqualTo(-1);
        assertThat(unpacker.text()).isEqualTo("end");
        assertThat(unpacker.hasMore()).isFalse();
    }
}
