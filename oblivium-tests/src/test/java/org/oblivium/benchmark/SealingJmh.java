package org.oblivium.benchmark;

import java.security.SecureRandom;
import java.util.Objects;
import org.oblivium.crypto.MasterKey;
import org.oblivium.crypto.Sealer;
import org.oblivium.spi.Sealing;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** An operation is one object. */
public class SealingJmh extends Microbenchmark {
    @Param({"160", "1024", "32768"})
    public int bytes;

    private final byte[] associatedData = new byte[40];
    private Sealer sealer;
    private byte[] plaintext;
    private byte[] sealed;
    private byte[] target;

    @Setup
    public void prepare() {
        Sealer.warmUp();
        SecureRandom entropy = new SecureRandom();
        sealer = MasterKey.generate(entropy).sealer("benchmark", entropy);
        plaintext = new byte[bytes];
        sealed = sealer.seal(plaintext, associatedData);
        target = new byte[bytes + Sealing.OVERHEAD];
    }

    @Benchmark
    public byte[] seal() {
        sealer.seal(plaintext, associatedData, target, 0);
        return target;
    }

    @Benchmark
    public byte[] open() {
        return Objects.requireNonNull(sealer.open(sealed, associatedData));
    }
}
