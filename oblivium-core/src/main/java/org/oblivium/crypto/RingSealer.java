package org.oblivium.crypto;

import java.util.IdentityHashMap;
import java.util.function.Function;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Seals under a ring's current key, and opens what any of its keys sealed. An instance serves one thread. */
public final class RingSealer {
    private final KeyRing ring;
    private final Function<MasterKey, Sealer> maker;
    private final IdentityHashMap<MasterKey, Sealer> sealers = new IdentityHashMap<>();

    public RingSealer(KeyRing ring, String purpose, RandomGenerator entropy) {
        this.ring = ring;
        maker = key -> key.sealer(purpose, entropy);
    }

    /** See {@link Sealer#seal(byte[], byte[], byte[], int)}. */
    public void seal(byte[] plaintext, byte[] associatedData, byte[] target, int offset) {
        sealers.computeIfAbsent(ring.current(), maker).seal(plaintext, associatedData, target, offset);
    }

    /** See {@link Sealer#open(byte[], int, int, byte[])}. */
    public byte @Nullable [] open(byte[] source, int offset, int length, byte[] associatedData) {
        for (MasterKey key : ring.all()) {
            byte[] plaintext = sealers.computeIfAbsent(key, maker).open(source, offset, length, associatedData);
            if (plaintext != null) {
                return plaintext;
            }
        }
        return null;
    }
}
