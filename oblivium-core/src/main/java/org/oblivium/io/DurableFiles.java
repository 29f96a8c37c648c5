package org.oblivium.io;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.CopyOption;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Comparator;
import java.util.Set;
import java.util.stream.Stream;

/** Files and folders that only their owner can read, and that are whole or absent after a crash. */
public final class DurableFiles {
    private static final boolean POSIX =
            FileSystems.getDefault().supportedFileAttributeViews().contains("posix");

    private DurableFiles() {}

    /** Creates a file with these contents, and fails if it exists. */
    public static void create(Path file, byte[] contents) throws IOException {
        save(file, contents);
    }

    /** Gives a file these contents in place of any that it had. */
    public static void replace(Path file, byte[] contents) throws IOException {
        save(file, contents, StandardCopyOption.ATOMIC_MOVE);
    }

    /** Deletes a file, or a folder and all in it, if it exists. */
    public static void deleteTree(Path root) throws IOException {
        if (Files.exists(root)) {
            try (Stream<Path> paths = Files.walk(root)) {
                for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(path);
                }
            }
        }
    }

    private static void save(Path file, byte[] contents, CopyOption... options) throws IOException {
        Path draft = file.resolveSibling(
                "." + file.getFileName() + "." + ProcessHandle.current().pid() + ".tmp");
        try {
            try (FileChannel channel = openEmpty(draft)) {
                write(channel, ByteBuffer.wrap(contents));
                channel.force(true);
            }
            Files.move(draft, file, options);
        } finally {
            Files.deleteIfExists(draft);
        }
        forceParent(file);
    }

    /** Opens a file for writing, new or emptied. */
    public static FileChannel openEmpty(Path file) throws IOException {
        Set<OpenOption> options =
                Set.of(StandardOpenOption.CREATE, StandardOpenOption.TRUNCATE_EXISTING, StandardOpenOption.WRITE);
        return FileChannel.open(file, options, permissions("rw-------"));
    }

    public static void write(FileChannel channel, ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            channel.write(bytes);
        }
    }

    /** Creates a folder, and any above it, if they are missing. */
    public static void createFolder(Path folder) throws IOException {
        Path absolute = folder.toAbsolutePath().normalize();
        if (!Files.isDirectory(absolute)) {
            createFolder(requireNonNull(absolute.getParent()));
            Files.createDirectory(absolute, permissions("rwx------"));
            forceParent(absolute);
        }
    }

    /** Makes a file's name durable, after it was created or renamed. */
    public static void forceParent(Path file) throws IOException {
        if (POSIX) {
            try (FileChannel folder =
                    FileChannel.open(requireNonNull(file.toAbsolutePath().getParent()))) {
                folder.force(true);
            }
        }
    }

    public static boolean isPrivate(Path file) throws IOException {
        return !POSIX
                || PosixFilePermissions.toString(Files.getPosixFilePermissions(file))
                        .endsWith("------");
    }

    private static FileAttribute<?>[] permissions(String mode) {
        return POSIX
                ? new FileAttribute<?>[] {PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(mode))}
                : new FileAttribute<?>[0];
    }
}
