package org.oblivium.endtoend;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.oblivium.harness.Await;
import org.oblivium.harness.Client;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;
import org.oblivium.harness.ServerProcess;

/** Starting and stopping, and a state folder that cannot be used. */
class LifecycleTest {
    @AutoClose
    final Proxy proxy = new Proxy();

    @Test
    void sigtermAndShutdownStopCleanly() {
        Ledgers ledgers = new Ledgers(proxy.start());
        assertThat(proxy.output()).contains("redis-cli -p " + proxy.port);
        ledgers.during(100, () -> {
            proxy.signal("TERM");
            assertThat(proxy.awaitExit()).isZero();
        });
        assertThat(proxy.output()).doesNotContain("WARN", "ERROR", "Exception");
        try (Client client = proxy.start().client()) {
            ledgers.check();
            assertThat(client.text("SHUTDOWN", "junk")).isEqualTo("-ERR syntax error");
            assertThat(client.sendRaw("INCR last\r\nSHUTDOWN\r\nINCR last\r\n").readToEnd())
                    .isEqualTo(":1\r\n");
        }
        assertThat(proxy.awaitExit()).isZero();
        assertThat(proxy.start().call("GET", "last")).isEqualTo("1");
    }

    @Test
    void aBadFlagGetsOneLineAndLeavesNoFolder() {
        assertThat(proxy.with("capcity=5").refusal(2)).contains("--capcity", "--capacity");
        assertThat(proxy.with("capcity", "set=waffle.real-queries=24").refusal(2))
                .contains("not oblivious");
        assertThat(proxy.with("set", "bind=0.0.0.0").refusal(2)).contains("requirepass");
        assertThat(proxy.state()).doesNotExist();
    }

    @Test
    void aFolderThatCannotBeUsedGetsOneLineAndIsNotHarmed() throws IOException {
        Ledgers ledgers = new Ledgers(proxy.start());
        try (Proxy second = new Proxy("dir=" + proxy.state())) {
            assertThat(second.refusal(1)).contains("locked by another process");
            assertThat(second.with("dir=" + second.state(), "port=" + proxy.port)
                            .refusal(1))
                    .contains("cannot listen on", "in use");
        }
        proxy.kill();
        assertThat(proxy.with("capacity=8192").refusal(2)).contains("capacity must be 4096");

        Path otherKey = proxy.folder.resolve("other.key");
        assertThat(proxy.with("capacity", "key-file=" + otherKey).refusal(1)).contains("no such file");
        ServerProcess.run(Proxy.LAUNCHER, "keygen", otherKey.toString());
        assertThat(proxy.refusal(1)).contains("wrong key file");
        proxy.with("key-file");

        Path manifest = proxy.state().resolve("manifest");
        Path log = proxy.state().resolve("journal/log-0000000000000001");
        assertThat(refusalWith(manifest, text -> text.replace("\nnode ", "\nnode x")))
                .contains("corrupt");
        assertThat(refusalWith(manifest, text -> text.replace("oblivium-state 1", "oblivium-state 2")))
                .contains("upgrade");
        assertThat(refusalWith(log, text -> text.substring(0, 500) + "rot" + text.substring(503)))
                .contains("corrupt");
        assertThat(refusalWith(log, text -> text.substring(0, text.length() / 2)))
                .contains("lost the end of its journal");

        Files.writeString(log, "half a record", StandardOpenOption.APPEND);
        proxy.start();
        ledgers.check();
    }

    /** A limit on the size of files fails the journal's writes just as a full disk does. */
    @Test
    void aFullDiskFailsCommandsWithTheCauseAndLosesNothing() {
        try (Redis store = new Redis().start()) {
            proxy.with("backend=" + store.uri()).under("sh", "-c", "ulimit -f 4000; exec \"$@\"", "sh");
            Ledgers ledgers = new Ledgers(proxy.start());
            ledgers.during(
                    1,
                    () -> Await.until(
                            "the journal is full",
                            () -> String.valueOf(proxy.call("GET", "cold1")).contains("cannot write the journal")));
            proxy.kill();
            assertThat(proxy.output()).contains("File too large").doesNotContain("\tat ");
            proxy.under().start();
            ledgers.check();
        }
    }

    @Test
    void eachFailedCommitIsLoggedAndServiceResumesByItself() {
        try (Redis store = new Redis().start()) {
            proxy.with("backend=" + store.uri(), "capacity=1024", "block-size=4kb")
                    .under("sh", "-c", "ulimit -f 3000; exec \"$@\"", "sh");
            proxy.start().call("SET", "a", "before");
            for (int failure = 0; failure < 2; failure++) {
                assertThat(proxy.call("SET", "a", "x".repeat(4_000_000)))
                        .asString()
                        .contains("cannot write the journal");
                Await.until("the state is rebuilt", () -> !Client.isError(proxy.call("STRLEN", "a")));
                assertThat(proxy.call("GET", "a")).isEqualTo("before");
            }
            assertThat(proxy.output().lines().filter(line -> line.contains("cannot write the journal")))
                    .hasSize(2);
        }
    }

    private String refusalWith(Path file, UnaryOperator<String> damage) throws IOException {
        String whole = Files.readString(file, ISO_8859_1);
        Files.writeString(file, damage.apply(whole), ISO_8859_1);
        String line = proxy.refusal(1);
        assertThat(Files.readString(file, ISO_8859_1).equals(damage.apply(whole)))
                .as("left as it was")
                .isTrue();
        Files.writeString(file, whole, ISO_8859_1);
        return line;
    }
}
