package org.oblivium.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.oblivium.spi.SchemeProvider;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/** The microbenchmarks still run. */
class JmhSmokeTest {
    @Test
    void eachRunsOnce() throws Exception {
        // The lock keeps measurements on one machine apart, and this is none.
        System.setProperty("jmh.ignoreLock", "true");
        List<RunResult> results = List.copyOf(new Runner(new OptionsBuilder()
                        .mode(Mode.SingleShotTime)
                        .forks(0)
                        .warmupIterations(0)
                        .measurementIterations(1)
                        .param("scheme", "waffle")
                        .param("capacity", "1024")
                        .param("bytes", "160")
                        .param("blocks", "2")
                        .shouldFailOnError(true)
                        .verbosity(VerboseMode.SILENT)
                        .build())
                .run());
        assertThat(results)
                .map(result -> result.getParams().getBenchmark().replaceAll(".*\\.(\\w+)Jmh\\..*", "$1"))
                .contains("Resp", "Sealing", "Labels", "Journal", "Round");
    }

    @Test
    void everySchemeHasARound() throws Exception {
        assertThat(RoundJmh.class.getField("scheme").getAnnotation(Param.class).value())
                .containsExactlyInAnyOrderElementsOf(SchemeProvider.installed().keySet());
    }
}
