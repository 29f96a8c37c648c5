package org.oblivium.crypto;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.oblivium.spi.Randomness;

/** Randomness that follows from a seed: the AES-256-CTR keystream under that seed as the key. */
public final class Keystream implements Randomness {
    public static final int SEED_BYTES = 32;

    private static final byte[] ZEROS = new byte[512];

    private final Cipher cipher = Aes.cipher("AES/CTR/NoPadding");
    private ByteBuffer buffer = ByteBuffer.allocate(0);

    public Keystream(byte[] seed) {
        try {
            cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(seed, "AES"), new IvParameterSpec(new byte[16]));
        } catch (GeneralSecurityException e) {
            throw new IllegalArgumentException("a seed has " + SEED_BYTES + " bytes", e);
        }
    }

    @Override
    public long nextLong() {
        if (!buffer.hasRemaining()) {
            buffer = ByteBuffer.wrap(cipher.update(ZEROS));
        }
        return buffer.getLong();
    }

    @Override
    public void fill(byte[] bytes) {
        Arrays.fill(bytes, (byte) 0);
        try {
            cipher.update(bytes, 0, bytes.length, bytes, 0);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
