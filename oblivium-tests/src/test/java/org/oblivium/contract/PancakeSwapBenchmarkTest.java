package org.oblivium.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.oblivium.spi.Geometry;

/**
 * Throughput while Pancake adapts, against its steady throughput in the same run. The store and the journal are in
 * memory, so no waiting hides the work of a swap.
 */
@Tag("benchmark")
class PancakeSwapBenchmarkTest {
    private static final int BLOCKS = 1 << 14;
    private static final int WINDOW = 16 * BLOCKS;

    @Test
    void throughputDuringASwapIsAtLeastHalfTheSteadyFigure() {
        Simulation simulation = new Simulation(Subject.of("pancake"), new Geometry(BLOCKS, 1024), 1);
        simulation.recording = false;
        simulation.healBytes = 0;
        Traffic traffic = new Traffic(simulation.start(), 512);
        new Model(simulation, 1).fill();
        IntSupplier uniform = Workload.UNIFORM.over(BLOCKS, 1);
        traffic.send(uniform, WINDOW + 4 * BLOCKS, false);

        Map<String, IntSupplier> shifts = new LinkedHashMap<>();
        shifts.put("uniform to Zipf", Traffic.scattered(Workload.ZIPF.over(BLOCKS, 1), BLOCKS, 1));
        shifts.put("a moved hot set", Traffic.scattered(Workload.ZIPF.over(BLOCKS, 2), BLOCKS, 2));
        shifts.put("Zipf to uniform", uniform);
        shifts.forEach((name, blocks) -> {
            double swaps = traffic.meter("pancake_swaps");
            double detected = traffic.meter("pancake_shifts");
            traffic.readUntil(blocks, WINDOW, () -> traffic.meter("pancake_shifts") > detected);
            // The first stretch after a shift is the busiest: it holds seven swaps, and the work of starting each.
            // Uniform traffic has no hot block to hasten the first estimate, so it has five.
            double during = rate(traffic, blocks, 3 * BLOCKS);
            assertThat(traffic.meter("pancake_swaps")).isEqualTo(swaps + (blocks.equals(uniform) ? 5 : 7));
            traffic.send(blocks, WINDOW - 3 * BLOCKS, false);
            traffic.readUntil(blocks, WINDOW, () -> traffic.meter("pancake_swap_progress") == 1);
            double steady = rate(traffic, blocks, 3 * BLOCKS);
            System.out.printf("%s: throughput during swaps is %.2f of steady%n", name, during / steady);
            assertThat(during / steady).as(name).isGreaterThanOrEqualTo(0.5);
        });
    }

    private static double rate(Traffic traffic, IntSupplier blocks, int requests) {
        long start = System.nanoTime();
        traffic.send(blocks, requests, false);
        return requests / (double) (System.nanoTime() - start);
    }
}
