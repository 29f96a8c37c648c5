package org.oblivium.crypto;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.oblivium.spi.Prf;

/** AES as a keyed permutation. An instance serves one thread. */
final class AesPrf implements Prf {
    private final SecretKeySpec key;
    private final Cipher blocks;

    /** The JDK encrypts several counters at once, but ECB's blocks one by one. */
    private final Cipher counters = Aes.cipher("AES/CTR/NoPadding");

    private byte[] zeros = {};

    AesPrf(byte[] key) {
        this.key = new SecretKeySpec(key, "AES");
        blocks = Aes.blockCipher(Cipher.ENCRYPT_MODE, key);
    }

    @Override
    public void apply(byte[] inputs, byte[] outputs) {
        Aes.apply(blocks, inputs, outputs);
    }

    @Override
    public void applyFrom(long firstHigh, long firstLow, byte[] outputs) {
        if (zeros.length != outputs.length) {
            zeros = new byte[outputs.length];
        }
        byte[] first =
                ByteBuffer.allocate(BYTES).putLong(firstHigh).putLong(firstLow).array();
        try {
            counters.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(first));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
        Aes.apply(counters, zeros, outputs);
    }
}
