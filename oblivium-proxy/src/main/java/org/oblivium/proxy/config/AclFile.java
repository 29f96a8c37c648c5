package org.oblivium.proxy.config;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.oblivium.io.DurableFiles;
import org.oblivium.io.Failure;
import org.oblivium.proxy.command.Users;
import org.oblivium.proxy.internal.TextFile;
import org.oblivium.proxy.text.Text;
import org.oblivium.spi.SettingException;

/** The file that the {@code aclfile} setting names. */
record AclFile(Path file) implements Users.Storage {
    private static final int MAX_BYTES = 64 << 20;

    @Override
    public String read() {
        return TextFile.read(Option.ACLFILE.word(), file.toString(), MAX_BYTES);
    }

    /** Replaces the file atomically, so that after a crash it is either the old one or the new one. */
    @Override
    public void write(String text) {
        write(text, true);
    }

    @Override
    public void checkWritable(String text) {
        write(text, false);
    }

    private void write(String text, boolean replacing) {
        if (text.length() > MAX_BYTES) {
            throw new SettingException("an aclfile may have " + MAX_BYTES + " bytes");
        }
        try {
            Path target = Files.exists(file) ? file.toRealPath() : file;
            // The members of a group on one machine may share the file, and write it at the same time.
            Path draft = target.resolveSibling(
                    "." + target.getFileName() + "." + ProcessHandle.current().pid() + ".new");
            Files.deleteIfExists(draft);
            DurableFiles.create(draft, Text.bytes(text));
            if (replacing) {
                Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
                DurableFiles.forceParent(target);
            } else {
                Files.delete(draft);
            }
        } catch (IOException e) {
            throw new SettingException("cannot write aclfile " + file + ": " + Failure.reason(e));
        }
    }
}
