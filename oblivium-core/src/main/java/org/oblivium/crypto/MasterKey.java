package org.oblivium.crypto;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;
import java.util.random.RandomGenerator;
import org.bouncycastle.crypto.digests.SHA256Digest;
import org.bouncycastle.crypto.generators.HKDFBytesGenerator;
import org.bouncycastle.crypto.params.HKDFParameters;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.Prf;

/** A secret from which keys are derived by HKDF-SHA256, one for each purpose. It never encrypts anything itself. */
public final class MasterKey {
    static final int BYTES = 32;

    private static final String WRAPPING = "wrapped-scheme-key/1";

    private final byte[] secret;
    private volatile @Nullable String fingerprint;

    MasterKey(byte[] secret) {
        this.secret = secret;
    }

    public static MasterKey generate(RandomGenerator entropy) {
        byte[] secret = new byte[BYTES];
        entropy.nextBytes(secret);
        return new MasterKey(secret);
    }

    /** Names the key without giving it away. */
    public String fingerprint() {
        String known = fingerprint;
        if (known == null) {
            known = HexFormat.of().formatHex(authenticator("fingerprint").tag(new byte[0]), 0, 8);
            fingerprint = known;
        }
        return known;
    }

    /** A key whose derived keys are unrelated to those of any other scope. */
    public MasterKey scope(String name) {
        return new MasterKey(derive("scope/" + name));
    }

    public Prf prf(String purpose) {
        return new AesPrf(derive("prf/" + purpose));
    }

    /** Sealing for one thread. {@code entropy} must never repeat: it names the subkeys. */
    public Sealer sealer(String purpose, RandomGenerator entropy) {
        return new Sealer(new MasterKey(derive("seal/" + purpose)), entropy, Sealer.MESSAGES_PER_SUBKEY);
    }

    /** The sealing that a scheme gets for {@code purpose}, and may share with its step. */
    public Sealer schemeSealer(String purpose, RandomGenerator entropy) {
        return new Sealer(new MasterKey(schemeSecret(purpose)), entropy, Sealer.MESSAGES_PER_SUBKEY);
    }

    /** The key for a storage node. It opens only what {@link #wrapSchemeKey} has wrapped for it. */
    public MasterKey nodeKey() {
        return new MasterKey(derive("storage-node"));
    }

    /** The key behind one {@link #schemeSealer}, sealed for the holder of {@code nodeKey}. */
    public byte[] wrapSchemeKey(String purpose, MasterKey nodeKey, RandomGenerator entropy) {
        return nodeKey.sealer(WRAPPING, entropy).seal(schemeSecret(purpose), purpose.getBytes(UTF_8));
    }

    /** The sealing whose key was wrapped for this node key and this purpose, or null if it was not. */
    public @Nullable Sealer unwrapSchemeKey(String purpose, byte[] wrapped, RandomGenerator entropy) {
        byte[] root = sealer(WRAPPING, entropy).open(wrapped, purpose.getBytes(UTF_8));
        return root == null ? null : new Sealer(new MasterKey(root), entropy, Sealer.MESSAGES_PER_SUBKEY);
    }

    private byte[] schemeSecret(String purpose) {
        return derive("seal/scheme/" + purpose);
    }

    public Authenticator authenticator(String purpose) {
        return new Authenticator(derive("mac/" + purpose));
    }

    byte[] derive(String purpose) {
        HKDFBytesGenerator hkdf = new HKDFBytesGenerator(new SHA256Digest());
        hkdf.init(new HKDFParameters(secret, null, ("oblivium/1/" + purpose).getBytes(UTF_8)));
        byte[] key = new byte[BYTES];
        hkdf.generateBytes(key, 0, BYTES);
        return key;
    }

    byte[] secret() {
        return secret.clone();
    }
}
