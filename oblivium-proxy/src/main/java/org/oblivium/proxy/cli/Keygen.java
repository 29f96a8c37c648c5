package org.oblivium.proxy.cli;

import java.nio.file.Path;
import java.security.SecureRandom;
import org.oblivium.crypto.KeyFile;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "keygen",
        description = "Writes a new master key, for --key-file.",
        footer = "%nExample: oblivium keygen master.key")
final class Keygen implements Runnable {
    @Parameters(paramLabel = "FILE", description = "Where to write it. An existing file is never replaced.")
    private Path file = Path.of("");

    @Override
    public void run() {
        KeyFile.create(file, new SecureRandom());
        System.out.println("Wrote " + file + ". Keep a copy somewhere safe: without it the data cannot be read.");
    }
}
