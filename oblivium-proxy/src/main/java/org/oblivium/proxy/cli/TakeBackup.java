package org.oblivium.proxy.cli;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.oblivium.io.DurableFiles;
import org.oblivium.io.Failure;
import org.oblivium.proxy.client.Remote;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "backup",
        description = "Writes one encrypted, consistent copy of a running proxy's data.",
        sortOptions = false,
        footer = "%nExample: oblivium backup monday.backup --proxy redis://127.0.0.1:6380")
final class TakeBackup implements Runnable {
    @Parameters(paramLabel = "FILE", description = "Where to write it. An existing file is never replaced.")
    private Path file = Path.of("");

    @Mixin
    private ProxyAddress proxy = new ProxyAddress();

    @Override
    public void run() {
        if (Files.exists(file)) {
            throw new Failure("cannot write " + file + ": a file of that name exists");
        }
        Path draft = file.resolveSibling(file.getFileName() + ".partial");
        draft.toFile().deleteOnExit();
        try (Remote remote = proxy.connect()) {
            try (FileChannel out = DurableFiles.openEmpty(draft)) {
                RemoteTask.run(remote, "BACKUP", piece -> write(out, piece));
                out.force(true);
                Files.move(draft, file);
            } finally {
                Files.deleteIfExists(draft);
            }
            DurableFiles.forceParent(file);
            System.out.printf(
                    Locale.ROOT,
                    "Wrote %s, of %,d bytes. Restoring it needs the master key, so keep a copy of the key file outside the state folder.%n",
                    file,
                    Files.size(file));
        } catch (IOException | UncheckedIOException e) {
            throw Failure.of("cannot write " + file, e);
        }
    }

    private static void write(FileChannel out, byte[] piece) {
        try {
            DurableFiles.write(out, ByteBuffer.wrap(piece));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
