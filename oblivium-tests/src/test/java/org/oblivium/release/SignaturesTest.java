package org.oblivium.release;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.oblivium.harness.Proxy;

/** A program written against any release still compiles and links. */
class SignaturesTest {
    @Test
    void everyReleasedSignatureIsKept(@TempDir Path scratch) throws IOException {
        Path current = scratch.resolve(Signatures.FILE);
        Signatures.record(Proxy.ROOT, current);
        try (Stream<Path> releases = Files.list(Fixture.RELEASES)) {
            assertThat(releases.map(release -> release.resolve(Signatures.FILE)))
                    .isNotEmpty()
                    .allSatisfy(released -> assertThat(Signatures.breaks(released, current, scratch))
                            .isEmpty());
        }

        Path damaged = Files.copy(current, scratch.resolve("damaged.jar"));
        try (FileSystem jar = FileSystems.newFileSystem(damaged)) {
            Files.delete(jar.getPath("org/oblivium/proxy/Oblivium.class"));
        }
        assertThat(Signatures.breaks(current, damaged, scratch))
                .as("the control")
                .contains("org.oblivium.proxy.Oblivium");
    }
}
