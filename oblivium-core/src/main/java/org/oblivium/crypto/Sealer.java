package org.oblivium.crypto;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.random.RandomGenerator;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.Sealing;

/**
 * AES-256-GCM with nonces that cannot repeat.
 *
 * <p>A sealed message is a 16-byte header, the ciphertext and a 16-byte tag. The header holds a 96-bit subkey id and
 * a 32-bit counter, encrypted as one AES block so that it looks random. Each instance draws a fresh id, and another
 * after 2^30 messages; the GCM key is derived from the id, and the counter is the nonce. So neither a crash nor a
 * second process can reuse a nonce, and nothing about nonces has to be stored.
 */
public final class Sealer implements Sealing {
    static final int MESSAGES_PER_SUBKEY = 1 << 30;

    private static final int HEADER_BYTES = 16;
    private static final int ID_BYTES = 12;
    private static final int TAG_BITS = 128;
    private static final int CACHED_SUBKEYS = 1024;
    private static final int WARM_UP_MESSAGES = 20_000;

    private final MasterKey root;
    private final RandomGenerator entropy;
    private final int messagesPerSubkey;
    private final Cipher hideHeader;
    private final Cipher showHeader;
    private final Map<ByteBuffer, Subkey> subkeys = new HashMap<>();
    private Subkey sealing;
    private int sealedCount;

    /** A cipher for each key, since the JDK expands a key again whenever it differs from the last. */
    private record Subkey(byte[] id, SecretKeySpec key, Cipher gcm) {}

    Sealer(MasterKey root, RandomGenerator entropy, int messagesPerSubkey) {
        this.root = root;
        this.entropy = entropy;
        this.messagesPerSubkey = messagesPerSubkey;
        hideHeader = Aes.blockCipher(Cipher.ENCRYPT_MODE, root.derive("header"));
        showHeader = Aes.blockCipher(Cipher.DECRYPT_MODE, root.derive("header"));
        sealing = freshSubkey();
    }

    /**
     * Runs short messages until the JIT has switched to the processor's AES instructions. Long messages make too few
     * calls to bring that about, and would open some fifty times slower.
     */
    public static void warmUp() {
        SecureRandom entropy = new SecureRandom();
        Sealer sealer = MasterKey.generate(entropy).sealer("warm-up", entropy);
        byte[] message = new byte[64];
        for (int i = 0; i < WARM_UP_MESSAGES; i++) {
            message = requireNonNull(sealer.open(sealer.seal(message, sealer.sealing.id), sealer.sealing.id));
        }
    }

    @Override
    public byte[] seal(byte[] plaintext, byte[] associatedData) {
        byte[] sealed = new byte[plaintext.length + OVERHEAD];
        seal(plaintext, associatedData, sealed, 0);
        return sealed;
    }

    /** Seals into {@code target}, which needs room for the plaintext and {@link #OVERHEAD}. */
    public void seal(byte[] plaintext, byte[] associatedData, byte[] target, int offset) {
        if (sealedCount == messagesPerSubkey) {
            sealing = freshSubkey();
            sealedCount = 0;
        }
        byte[] header = ByteBuffer.allocate(HEADER_BYTES)
                .put(sealing.id)
                .putInt(sealedCount++)
                .array();
        try {
            hideHeader.doFinal(header, 0, HEADER_BYTES, target, offset);
            start(Cipher.ENCRYPT_MODE, sealing, header, associatedData)
                    .doFinal(plaintext, 0, plaintext.length, target, offset + HEADER_BYTES);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public byte @Nullable [] open(byte[] sealed, byte[] associatedData) {
        return open(sealed, 0, sealed.length, associatedData);
    }

    /** Opens the message that lies in part of {@code source}. */
    public byte @Nullable [] open(byte[] source, int offset, int length, byte[] associatedData) {
        if (length < OVERHEAD) {
            return null;
        }
        try {
            byte[] header = showHeader.doFinal(source, offset, HEADER_BYTES);
            return start(Cipher.DECRYPT_MODE, subkeyOf(header), header, associatedData)
                    .doFinal(source, offset + HEADER_BYTES, length - HEADER_BYTES);
        } catch (AEADBadTagException e) {
            return null;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Cipher start(int mode, Subkey subkey, byte[] header, byte[] associatedData)
            throws GeneralSecurityException {
        // The last 12 bytes of the header end in the counter.
        subkey.gcm.init(mode, subkey.key, new GCMParameterSpec(TAG_BITS, header, HEADER_BYTES - ID_BYTES, ID_BYTES));
        subkey.gcm.updateAAD(associatedData);
        return subkey.gcm;
    }

    private Subkey subkeyOf(byte[] header) {
        if (Arrays.equals(header, 0, ID_BYTES, sealing.id, 0, ID_BYTES)) {
            return sealing;
        }
        if (subkeys.size() > CACHED_SUBKEYS) {
            subkeys.clear();
        }
        return subkeys.computeIfAbsent(ByteBuffer.wrap(Arrays.copyOf(header, ID_BYTES)), id -> subkey(header));
    }

    private Subkey freshSubkey() {
        byte[] id = new byte[ID_BYTES];
        entropy.nextBytes(id);
        return subkey(id);
    }

    private Subkey subkey(byte[] header) {
        byte[] id = Arrays.copyOf(header, ID_BYTES);
        byte[] key = root.derive("subkey/" + HexFormat.of().formatHex(id));
        return new Subkey(id, new SecretKeySpec(key, "AES"), Aes.cipher("AES/GCM/NoPadding"));
    }
}
