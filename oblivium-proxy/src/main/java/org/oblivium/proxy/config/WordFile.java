package org.oblivium.proxy.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import org.oblivium.io.Failure;
import org.oblivium.proxy.text.Text;
import org.oblivium.proxy.text.Words;
import org.oblivium.spi.SettingException;

/** A file of lines in the manner of redis.conf, however an editor saved it: any line ends, any byte-order mark. */
final class WordFile {
    private static final int MAX_BYTES = 256 << 20;

    private WordFile() {}

    /** Passes on the words of each line that is not blank or a comment. A refusal gets the file's name and the line. */
    static void read(String setting, Path file, Consumer<List<byte[]>> lines) {
        Iterator<String> text =
                Text.of(contents(setting, file.toString(), MAX_BYTES)).lines().iterator();
        for (int number = 1; text.hasNext(); number++) {
            String line = text.next().strip();
            if (line.isEmpty() || line.startsWith("#")) {
                continue;
            }
            try {
                List<byte[]> words = Words.split(Text.bytes(line));
                if (words == null || line.indexOf(0) >= 0) {
                    throw new SettingException(words == null ? "a quote is not closed" : "this is not a text file");
                }
                if (!words.isEmpty()) {
                    lines.accept(words);
                }
            } catch (SettingException e) {
                throw new SettingException(file + ", line " + number + ": " + e.getMessage());
            }
        }
    }

    /** The file's text as UTF-8, or as its own bytes if it has no mark. */
    static byte[] contents(String setting, String file, int mostBytes) {
        try (InputStream in = Files.newInputStream(Path.of(file))) {
            byte[] bytes = in.readNBytes(mostBytes);
            if (in.read() >= 0) {
                throw new SettingException(setting + " must name a file of at most " + mostBytes + " bytes");
            }
            return withoutMark(bytes);
        } catch (IOException | InvalidPathException e) {
            throw new SettingException(setting + " must name a readable file, not " + file + ": " + Failure.reason(e));
        }
    }

    private static byte[] withoutMark(byte[] bytes) {
        String start = HexFormat.of().formatHex(bytes, 0, Math.min(3, bytes.length));
        if (start.startsWith("fffe") || start.startsWith("feff")) {
            return new String(bytes, StandardCharsets.UTF_16).getBytes(UTF_8);
        }
        return start.equals("efbbbf") ? Arrays.copyOfRange(bytes, 3, bytes.length) : bytes;
    }
}
