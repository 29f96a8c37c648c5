package org.oblivium.crypto;

import java.security.GeneralSecurityException;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;

/** The JDK's AES, without checked exceptions that cannot occur. */
final class Aes {
    private Aes() {}

    static Cipher cipher(String transformation) {
        try {
            return Cipher.getInstance(transformation);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this JDK lacks " + transformation, e);
        }
    }

    /** The bare permutation. Callers give it only distinct blocks, or want equal ones to show. */
    static Cipher blockCipher(int mode, byte[] key) {
        Cipher cipher = cipher("AES/ECB/NoPadding");
        try {
            cipher.init(mode, new SecretKeySpec(key, "AES"));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
        return cipher;
    }

    static void apply(Cipher cipher, byte[] input, byte[] output) {
        try {
            cipher.doFinal(input, 0, input.length, output, 0);
        } catch (GeneralSecurityException e) {
            throw new IllegalArgumentException("input must be a multiple of 16 bytes", e);
        }
    }
}
