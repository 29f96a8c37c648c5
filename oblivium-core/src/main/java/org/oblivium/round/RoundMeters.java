package org.oblivium.round;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.oblivium.spi.Gauge;

/** The meters of rounds, commits, the store and the scheme. They outlive any one driver; any thread may read them. */
public final class RoundMeters {
    final Timer rounds;
    final DistributionSummary accesses;
    final Timer commits;
    final DistributionSummary commitBytes;
    final Timer storeWaits;
    final Counter objectsRead;
    final Counter objectsWritten;
    final Counter objectsDeleted;
    final Counter storeFailures;
    final Counter batchesResent;
    final Counter missedBeats;
    final AtomicInteger lostBlocks = new AtomicInteger();
    volatile long tableBytes;

    private final MeterRegistry registry;
    private final Map<String, Figure> schemeFigures = new ConcurrentSkipListMap<>();

    private static final class Figure implements Gauge {
        private volatile double value;

        @Override
        public void set(double newValue) {
            value = newValue;
        }
    }

    public RoundMeters(MeterRegistry registry) {
        this.registry = registry;
        rounds = timer("oblivium.round.duration", "From a round's first read to its commit");
        accesses = summary("oblivium.round.accesses", "Block accesses given to a round");
        commits = timer("oblivium.commit.duration", "Making one commit durable");
        commitBytes = summary("oblivium.commit.bytes", "The size of a commit before sealing");
        storeWaits = timer("oblivium.store.wait", "Waiting for a read, and for the write before it");
        objectsRead = counter("oblivium.store.objects.read", "Objects asked of the store");
        objectsWritten = counter("oblivium.store.objects.written", "Objects sent to the store");
        objectsDeleted = counter("oblivium.store.objects.deleted", "Objects deleted from the store");
        missedBeats = counter("oblivium.round.beats.missed", "Rounds at a constant rate that could not start on time");
        storeFailures = counter("oblivium.store.failures", "Attempts at the store that failed");
        batchesResent = counter("oblivium.store.batches.resent", "Batches sent again to a store that lacked them");
        io.micrometer.core.instrument.Gauge.builder("oblivium.blocks.lost", lostBlocks, AtomicInteger::get)
                .description("Blocks whose object was missing or forged, and that have not been overwritten")
                .register(registry);
    }

    public long roundCount() {
        return rounds.count();
    }

    /** The heap that the scheme's tables and the last two batches took at the last commit. */
    public long tableBytes() {
        return tableBytes;
    }

    public int lostBlocks() {
        return lostBlocks.get();
    }

    /** The scheme's own figures, by name. */
    public Map<String, Double> schemeFigures() {
        Map<String, Double> values = new TreeMap<>();
        schemeFigures.forEach((name, figure) -> values.put(name, figure.value));
        return values;
    }

    /** Takes the scheme's figures away, before a scheme is opened that may be another. */
    public void forgetScheme() {
        schemeFigures
                .keySet()
                .forEach(name -> registry.find(meterName(name)).gauges().forEach(registry::remove));
        schemeFigures.clear();
    }

    private static String meterName(String figure) {
        return "oblivium." + figure.replace('_', '.');
    }

    Gauge schemeGauge(String name, String description) {
        return schemeFigures.computeIfAbsent(name, unused -> {
            Figure figure = new Figure();
            io.micrometer.core.instrument.Gauge.builder(meterName(name), figure, f -> f.value)
                    .description(description)
                    .register(registry);
            return figure;
        });
    }

    private Timer timer(String name, String description) {
        return Timer.builder(name).description(description).register(registry);
    }

    private DistributionSummary summary(String name, String description) {
        return DistributionSummary.builder(name).description(description).register(registry);
    }

    private Counter counter(String name, String description) {
        return Counter.builder(name).description(description).register(registry);
    }
}
