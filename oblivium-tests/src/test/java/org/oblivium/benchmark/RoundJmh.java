package org.oblivium.benchmark;

import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import org.oblivium.crypto.Sealer;
import org.oblivium.proxy.audit.recording.Rig;
import org.oblivium.proxy.audit.workload.Kind;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.SchemeProvider;
import org.oblivium.spi.Settings;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.Warmup;

/**
 * An operation is one access, half of them writes, through the round driver and a scheme with its default settings. It
 * includes labels, sealing, encoding the commit, and a store in memory, where ORTOA's step runs too.
 */
@Warmup(iterations = 5, time = 1)
public class RoundJmh extends Microbenchmark {
    /** The accesses that wait together. A scheme whose rounds are smaller takes several. */
    private static final int ACCESSES = 512;

    @Param({"encrypt-only", "two-round", "waffle", "pancake", "treebeard", "ortoa", "sqoram"})
    public String scheme;

    @Param("65536")
    public int capacity;

    private final SplittableRandom random = new SplittableRandom(1);
    private Rig rig;

    @Setup
    public void fill() {
        Sealer.warmUp();
        SchemeProvider provider = SchemeProvider.installed().get(scheme);
        Geometry geometry = new Geometry(
                capacity, provider.defaultGeometry(new Geometry(capacity, 1024)).blockSize());
        rig = new Rig(
                geometry,
                provider.configure(geometry, new Settings(Map.of())),
                UnaryOperator.identity(),
                new double[0],
                1);
        for (int block = 0; block < capacity; block++) {
            rig.access(block, Kind.WRITE);
            if ((block + 1) % ACCESSES == 0) {
                rig.drain();
            }
        }
        rig.drain();
    }

    @Benchmark
    @OperationsPerInvocation(ACCESSES)
    public void access() {
        for (int i = 0; i < ACCESSES; i++) {
            rig.access(random.nextInt(capacity), random.nextBoolean() ? Kind.READ : Kind.WRITE);
        }
        rig.drain();
    }
}
