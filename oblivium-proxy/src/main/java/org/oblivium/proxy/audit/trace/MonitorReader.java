package org.oblivium.proxy.audit.trace;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.oblivium.io.Failure;
import org.oblivium.proxy.internal.TextFile;
import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.proxy.text.Text;
import org.oblivium.proxy.text.Words;
import org.oblivium.spi.SettingException;

/** Reads a trace one line at a time. Its refusals give the line's number and never its text, which may be private. */
public final class MonitorReader {
    private static final int MAX_LINE_CHARS = 16 << 20;
    private static final int BUFFER_CHARS = 1 << 16;
    private static final Pattern START =
            Pattern.compile("\\+?(\\d{1,12})(?:\\.\\d{1,9})?\\s+\\[(\\d{1,9})\\s.{0,300}?]\\s+(?=\")");
    private static final Set<String> FILLER = Set.of("", "OK", "+OK");

    private final Path file;
    private final Consumer<TraceLine> lines;
    private long number = 1;

    private MonitorReader(Path file, Consumer<TraceLine> lines) {
        this.file = file;
        this.lines = lines;
    }

    /**
     * Passes on every command in the file.
     *
     * @throws SettingException if the file cannot be read, or a line is malformed
     */
    public static void read(Path file, Consumer<TraceLine> lines) {
        try (Reader text = Files.newBufferedReader(file, ISO_8859_1)) {
            new MonitorReader(file, lines).split(text);
        } catch (IOException e) {
            throw new SettingException("--trace must name a readable file, not " + file + ": " + Failure.reason(e));
        }
    }

    /** Cuts the text into lines. {@code BufferedReader.readLine} would hold a line of any length in memory. */
    private void split(Reader text) throws IOException {
        StringBuilder line = new StringBuilder();
        char[] buffer = new char[BUFFER_CHARS];
        char last = 0;
        for (int count = text.read(buffer); count >= 0; count = text.read(buffer)) {
            for (int i = 0; i < count; i++) {
                char next = buffer[i];
                if (next != '\r' && next != '\n') {
                    line.append(next);
                } else if (next == '\r' || last != '\r') {
                    parse(line.toString());
                    line.setLength(0);
                    number++;
                }
                last = next;
            }
            if (line.length() > MAX_LINE_CHARS) {
                throw malformed("a line may have at most " + MAX_LINE_CHARS + " bytes");
            }
        }
        parse(line.toString());
    }

    private void parse(String text) {
        String line = (number == 1 ? TextFile.withoutByteOrderMark(text) : text).strip();
        if (FILLER.contains(line) || line.startsWith("#")) {
            return;
        }
        if (line.indexOf(0) >= 0) {
            throw malformed(TextFile.ZERO_BYTES);
        }
        Matcher start = START.matcher(line);
        if (!start.lookingAt()) {
            throw malformed(
                    "expected a line of MONITOR, such as: 1700000000.000000 [0 127.0.0.1:50000] \"GET\" \"key\"");
        }
        List<byte[]> words = Words.split(Text.bytes(line.substring(start.end())));
        if (words == null || !line.endsWith("\"")) {
            throw malformed("every word must be in double quotes; if the recording was cut off here, delete the line");
        }
        int database = Integer.parseInt(start.group(2));
        if (database >= Keyspace.DATABASES) {
            throw malformed("the database must be below " + Keyspace.DATABASES);
        }
        lines.accept(new TraceLine(Long.parseLong(start.group(1)), database, words.toArray(byte[][]::new)));
    }

    private SettingException malformed(String why) {
        return new SettingException(file + ", line " + number + ": " + why);
    }
}
