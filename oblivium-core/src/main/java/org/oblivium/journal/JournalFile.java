package org.oblivium.journal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.oblivium.io.Failure;

/**
 * A log segment or a snapshot. Both are an 8-byte head ("OBLJ" and the format version) followed by frames; see {@link
 * Frame}.
 *
 * @param number the first commit of a segment, or the last commit that a snapshot includes
 */
record JournalFile(Kind kind, long number, Path path) {
    static final int HEAD_BYTES = 8;

    private static final int MAGIC = 0x4f424c4a;
    private static final int VERSION = 1;

    enum Kind {
        LOG("log-"),
        SNAPSHOT("snapshot-");

        private final String prefix;

        Kind(String prefix) {
            this.prefix = prefix;
        }

        JournalFile in(Path folder, long number) {
            return new JournalFile(
                    this, number, folder.resolve(prefix + HexFormat.of().toHexDigits(number)));
        }

        /** The files of this kind, oldest first. */
        List<JournalFile> list(Path folder) throws IOException {
            try (Stream<Path> paths = Files.list(folder)) {
                return paths.map(path -> String.valueOf(path.getFileName()))
                        .filter(name -> name.matches(prefix + "[0-7][0-9a-f]{15}"))
                        .sorted()
                        .map(name -> in(folder, HexFormat.fromHexDigitsToLong(name.substring(prefix.length()))))
                        .toList();
            }
        }
    }

    static byte[] head() {
        return ByteBuffer.allocate(HEAD_BYTES).putInt(MAGIC).putInt(VERSION).array();
    }

    void checkHead(byte[] head) {
        ByteBuffer fields = ByteBuffer.wrap(head);
        if (head.length < HEAD_BYTES || fields.getInt() != MAGIC) {
            throw damaged("it is not a journal file");
        }
        Failure.checkVersion(path.toString(), fields.getInt(), VERSION);
    }

    Failure damaged(String detail) {
        return new Failure("the state folder is corrupt: " + path + ": " + detail);
    }
}
