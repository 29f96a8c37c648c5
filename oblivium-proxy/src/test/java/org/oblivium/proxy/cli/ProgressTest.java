package org.oblivium.proxy.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class ProgressTest {
    @Test
    void aTerminalGetsABarWhoseLineIsAlwaysEnded() {
        assertThat(shown(true, 0.1, 0.101, 0.5))
                .isEqualTo("\rWork [###...........................] 10%\rWork [###############...............] 50%\n");
    }

    @Test
    void aLogGetsALineForEachTenthAndNoneForWorkThatIsDoneAtOnce() {
        assertThat(shown(false, 0.01, 0.05, 0.12, 0.19, 1, 1)).isEqualTo("Work: 1%\nWork: 12%\nWork: 100%\n");
        assertThat(shown(false, 1)).isEmpty();
    }

    private static String shown(boolean terminal, double... reports) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (Progress progress = new Progress("Work", new PrintStream(out, true, UTF_8), terminal)) {
            Arrays.stream(reports).forEach(progress);
        }
        return out.toString(UTF_8);
    }
}
