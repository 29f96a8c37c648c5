package org.oblivium.proxy.config;

import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import org.oblivium.proxy.internal.TextFile;
import org.oblivium.proxy.text.Text;
import org.oblivium.proxy.text.Words;
import org.oblivium.spi.SettingException;

/** A file of lines in the manner of redis.conf, with any kind of line ends. */
final class WordFile {
    private static final int MAX_BYTES = 256 << 20;

    private WordFile() {}

    /**
     * Passes on the words of each line that is not blank or a comment. If the consumer throws a
     * {@link SettingException}, the file's name and the line's number are added to it.
     */
    static void read(String setting, Path file, Consumer<List<byte[]>> lines) {
        Iterator<String> text =
                TextFile.read(setting, file.toString(), MAX_BYTES).lines().iterator();
        for (int number = 1; text.hasNext(); number++) {
            String line = text.next().strip();
            if (line.isEmpty() || line.startsWith("#")) {
                continue;
            }
            try {
                List<byte[]> words = Words.split(Text.bytes(line));
                if (words == null) {
                    throw new SettingException("a quote is not closed");
                }
                if (!words.isEmpty()) {
                    lines.accept(words);
                }
            } catch (SettingException e) {
                throw new SettingException(file + ", line " + number + ": " + e.getMessage());
            }
        }
    }
}
