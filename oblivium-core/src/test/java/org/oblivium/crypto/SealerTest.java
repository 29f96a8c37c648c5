package org.oblivium.crypto;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.oblivium.spi.Sealing;

class SealerTest {
    private static final byte[] MESSAGE = "a patient's record".getBytes(UTF_8);
    private static final byte[] CONTEXT = {1, 2, 3};

    private final SplittableRandom entropy = new SplittableRandom(1);
    private final MasterKey key = MasterKey.generate(entropy);

    @Test
    void opensInAnotherProcessOnlyWithTheSameKeyPurposeAndContext() {
        byte[] sealed = key.sealer("a", entropy).seal(MESSAGE, CONTEXT);
        assertThat(sealed).hasSize(MESSAGE.length + Sealing.OVERHEAD);
        assertThat(key.sealer("a", entropy).open(sealed, CONTEXT)).isEqualTo(MESSAGE);
        assertThat(key.sealer("a", entropy).open(sealed, new byte[] {1, 2, 4})).isNull();
        assertThat(key.sealer("b", entropy).open(sealed, CONTEXT)).isNull();
        assertThat(key.scope("other").sealer("a", entropy).open(sealed, CONTEXT))
                .isNull();
    }

    @Test
    void anyFlippedBitOrCutIsNoticed() {
        Sealer sealer = key.sealer("a", entropy);
        byte[] sealed = sealer.seal(MESSAGE, CONTEXT);
        for (int bit = 0; bit < 8 * sealed.length; bit++) {
            byte[] flipped = sealed.clone();
            flipped[bit / 8] ^= (byte) (1 << bit % 8);
            assertThat(sealer.open(flipped, CONTEXT)).isNull();
            assertThat(sealer.open(Arrays.copyOf(sealed, bit / 8), CONTEXT)).isNull();
        }
        assertThat(sealer.open(sealed, CONTEXT)).isEqualTo(MESSAGE);
    }

    /** Equal messages under a repeated key and nonce would give equal ciphertexts. */
    @Test
    void noKeystreamRepeatsAcrossRestartsOrChangesOfSubkey() {
        Set<ByteBuffer> ciphertexts = new HashSet<>();
        Sealer opener = new Sealer(key, entropy, 3);
        for (int start = 0; start < 20; start++) {
            Sealer sealer = new Sealer(key, entropy, 3);
            for (int i = 0; i < 10; i++) {
                byte[] sealed = sealer.seal(MESSAGE, CONTEXT);
                assertThat(ciphertexts.add(ByteBuffer.wrap(sealed, 16, MESSAGE.length)))
                        .isTrue();
                assertThat(opener.open(sealed, CONTEXT)).isEqualTo(MESSAGE);
            }
        }
    }

    /** With a zero key, the keystream starts with the AES-256 encryption of a zero block, a published value. */
    @Test
    void theKeystreamIsAes() {
        assertThat(new Keystream(new byte[32]).nextLong()).isEqualTo(0xdc95c078a2408989L);
    }
}
