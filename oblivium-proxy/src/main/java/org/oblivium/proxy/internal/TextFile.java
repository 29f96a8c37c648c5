package org.oblivium.proxy.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.oblivium.io.Failure;
import org.oblivium.spi.SettingException;

/**
 * Reads the text files that operators write. Keys and passwords may hold any bytes, as in Redis's own files, so the text
 * has one character for each byte and is not decoded.
 */
public final class TextFile {
    /** Why a file with a zero byte is refused. A Windows shell or editor that saves UTF-16 is the common cause. */
    public static final String ZERO_BYTES = "this is not a text file, or it was saved as UTF-16; save it as UTF-8";

    private static final Pattern BYTE_ORDER_MARK = Pattern.compile("^\\xef\\xbb\\xbf");

    private TextFile() {}

    /**
     * Reads the whole file that a setting names. It may be a pipe.
     *
     * @throws SettingException if it cannot be read, is longer than {@code maxBytes}, or is not text
     */
    public static String read(String setting, String file, int maxBytes) {
        String text;
        try (InputStream in = Files.newInputStream(Path.of(file))) {
            text = new String(in.readNBytes(maxBytes + 1), ISO_8859_1);
        } catch (IOException | InvalidPathException e) {
            throw new SettingException(setting + " must name a readable file, not " + file + ": " + Failure.reason(e));
        }
        if (text.length() > maxBytes) {
            throw new SettingException(setting + " must name a file of at most " + maxBytes + " bytes");
        } else if (text.indexOf(0) >= 0) {
            throw new SettingException(setting + " " + file + ": " + ZERO_BYTES);
        }
        return withoutByteOrderMark(text);
    }

    /** Drops the mark that some editors put at the start of a UTF-8 file. */
    public static String withoutByteOrderMark(String text) {
        return BYTE_ORDER_MARK.matcher(text).replaceFirst("");
    }
}
