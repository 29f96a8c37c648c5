package org.oblivium.crypto;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.oblivium.spi.Randomness;

/** Randomness that follows from a seed: the AES-256-CTR keystream under that seed as the key. */
public final class Keystream implements Randomness {
    public static final int SEED_BYTES = 32;

    private static final byte[] ZEROS = new byte[4096];
    private static final int BUFFER_BYTES = 512;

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
            buffer = ByteBuffer.wrap(cipher.update(ZEROS, 0, BUFFER_BYTES));
        }
        return buffer.getLong();
    }

    @Override
    public void fill(byte[] bytes) {
        fill(bytes, 0, bytes.length);
    }

    public void fill(byte[] bytes, int offset, int length) {
        try {
            // Encrypting in place would make the JDK copy the input first.
            for (int done = 0; done < length; done += ZEROS.length) {
                cipher.update(ZEROS, 0, Math.min(ZEROS.length, length - done), bytes, offset + done);
            }
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
