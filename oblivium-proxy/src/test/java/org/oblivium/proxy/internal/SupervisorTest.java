package org.oblivium.proxy.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SupervisorTest {
    private final Supervisor supervisor = new Supervisor();
    private final List<String> output = new CopyOnWriteArrayList<>();

    @AfterEach
    void stop() {
        supervisor.close();
    }

    @Test
    void onlyTheLifelineSaysThatAChildServes() throws IOException {
        Child child = shell("echo 'Try: redis-cli'; echo 'oblivium: the port is taken'; exit 3");
        assertThatThrownBy(child::awaitReady).hasMessage("the child did not start: the port is taken");
        assertThat(child.exitCode().join()).isEqualTo(3);
        assertThat(output).containsExactly("Try: redis-cli", "oblivium: the port is taken");
    }

    @Test
    void aJvmReportsAndAnswersAndStopsWithItsInput() throws IOException {
        Child child = supervisor
                .start("the child", Supervisor.jvm(List.of(), Doubler.class.getName(), List.of()), output::add)
                .orElseThrow();
        child.awaitReady();
        assertThat(child.ask('A')).isEqualTo(130);
        supervisor.close();
        assertThat(child.exitCode().join()).isZero();
        assertThat(output)
                .contains("for people")
                .noneMatch(line -> line.contains(Lifeline.READY) || line.contains(Lifeline.ANSWER));
    }

    @Test
    void theNewestChildStopsFirstAndNoneStartsAfterwards(@TempDir Path folder) throws IOException {
        Path log = folder.resolve("log");
        shell("read -r _; echo store >> '" + log + "'");
        shell("read -r _; echo proxy >> '" + log + "'");
        supervisor.close();
        assertThat(Files.readAllLines(log)).containsExactly("proxy", "store");
        assertThat(supervisor.start("late", new ProcessBuilder("true"), output::add))
                .isEmpty();
    }

    private Child shell(String script) throws IOException {
        return supervisor
                .start("the child", new ProcessBuilder("sh", "-c", script), output::add)
                .orElseThrow();
    }

    static final class Doubler {
        private Doubler() {}

        public static void main(String[] arguments) {
            Lifeline.hold(question -> 2L * question);
            System.out.println("for people");
            Lifeline.reportReady();
        }
    }
}
