package org.oblivium.crypto;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** HMAC-SHA256 under a derived key. An instance serves one thread. */
public final class Authenticator {
    public static final int TAG_BYTES = 32;

    private final Mac mac;

    Authenticator(byte[] key) {
        try {
            mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(key, "HmacSHA256"));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    public byte[] tag(byte[] message) {
        return mac.doFinal(message);
    }

    public boolean verifies(byte[] message, byte[] tag) {
        return MessageDigest.isEqual(tag(message), tag);
    }
}
