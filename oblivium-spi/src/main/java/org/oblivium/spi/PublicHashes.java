package org.oblivium.spi;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.security.DigestException;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;

/** Functions with no secret key, which a scheme and its {@link Step} can both compute. An instance serves one thread. */
public final class PublicHashes {
    public static final int SHA1_BYTES = 20;

    private final Cipher aes;
    private final MessageDigest sha1;

    public PublicHashes() {
        try {
            aes = Cipher.getInstance("AES/ECB/NoPadding");
            aes.init(Cipher.ENCRYPT_MODE, new SecretKeySpec("oblivium public.".getBytes(US_ASCII), "AES"));
            sha1 = MessageDigest.getInstance("SHA-1");
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** AES under a fixed, public key, on each 16 bytes. It can be inverted: XOR the input in to make a hash of it. */
    public void permute(byte[] inputs, byte[] outputs) {
        try {
            aes.doFinal(inputs, 0, inputs.length, outputs, 0);
        } catch (GeneralSecurityException e) {
            throw new IllegalArgumentException("input must be a multiple of 16 bytes", e);
        }
    }

    /** SHA-1, which is the only hash that a Redis script has. Do not rely on it against collisions. */
    public void sha1(byte[] source, int offset, int length, byte[] digest) {
        sha1.update(source, offset, length);
        try {
            sha1.digest(digest, 0, SHA1_BYTES);
        } catch (DigestException e) {
            throw new IllegalArgumentException("a digest needs " + SHA1_BYTES + " bytes", e);
        }
    }
}
