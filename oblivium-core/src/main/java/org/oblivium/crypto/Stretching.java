package org.oblivium.crypto;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.text.Normalizer;
import java.util.random.RandomGenerator;
import org.bouncycastle.crypto.generators.Argon2BytesGenerator;
import org.bouncycastle.crypto.params.Argon2Parameters;
import org.oblivium.io.Failure;

/** The Argon2id parameters that turn a passphrase into a key. */
record Stretching(int kibibytes, int passes, int lanes, byte[] salt) {
    private static final int SALT_BYTES = 16;
    private static final int MAX_PASSES = 64;
    private static final int MAX_LANES = 64;

    /** 64 MiB, three passes and four lanes, with a new salt. */
    static Stretching standard(RandomGenerator entropy) {
        byte[] salt = new byte[SALT_BYTES];
        entropy.nextBytes(salt);
        return new Stretching(64 << 10, 3, 4, salt);
    }

    boolean plausible() {
        return passes > 0 && passes <= MAX_PASSES && lanes > 0 && lanes <= MAX_LANES;
    }

    MasterKey key(String passphrase) {
        if (kibibytes * 1024L > Runtime.getRuntime().maxMemory() * 3 / 4) {
            throw new Failure(
                    "the key's passphrase takes " + kibibytes / 1024 + " MiB to check; raise -Xmx in JAVA_OPTS");
        }
        Argon2BytesGenerator argon = new Argon2BytesGenerator();
        argon.init(new Argon2Parameters.Builder(Argon2Parameters.ARGON2_id)
                .withVersion(Argon2Parameters.ARGON2_VERSION_13)
                .withMemoryAsKB(kibibytes)
                .withIterations(passes)
                .withParallelism(lanes)
                .withSalt(salt)
                .build());
        byte[] secret = new byte[MasterKey.BYTES];
        // Systems differ in how they spell an accented letter.
        argon.generateBytes(
                Normalizer.normalize(passphrase, Normalizer.Form.NFC).getBytes(UTF_8), secret);
        return new MasterKey(secret);
    }
}
