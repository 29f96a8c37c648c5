package org.oblivium.crypto;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.random.RandomGenerator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.oblivium.io.DurableFiles;
import org.oblivium.io.Failure;

/** The master key on disk: one line, {@code oblivium-key 1 <64 hex digits>}, in a file that only its owner can read. */
public final class KeyFile {
    private static final int VERSION = 1;
    private static final int MAX_BYTES = 4096;
    private static final Pattern HEAD = Pattern.compile("oblivium-key (\\d{1,9})\\s+(.*)", Pattern.DOTALL);

    private KeyFile() {}

    /** Writes a new key. An existing file is never replaced. */
    public static MasterKey create(Path file, RandomGenerator entropy) {
        MasterKey key = MasterKey.generate(entropy);
        String line = "oblivium-key " + VERSION + " " + HexFormat.of().formatHex(key.secret()) + "\n";
        try {
            DurableFiles.create(file, line.getBytes(US_ASCII));
        } catch (IOException e) {
            throw Failure.of("cannot create key file " + file, e);
        }
        return key;
    }

    public static MasterKey read(Path file) {
        String text;
        try (InputStream in = Files.newInputStream(file)) {
            text = new String(in.readNBytes(MAX_BYTES), ISO_8859_1).strip();
            if (!DurableFiles.isPrivate(file)) {
                throw new Failure("key file " + file + " is open to other users; run chmod 600 on it");
            }
        } catch (IOException e) {
            throw Failure.of("cannot read key file " + file, e);
        }
        Matcher head = HEAD.matcher(text);
        boolean recognised = head.matches();
        if (recognised) {
            Failure.checkVersion("key file " + file, Integer.parseInt(head.group(1)), VERSION);
        }
        if (!recognised || !head.group(2).matches("\\p{XDigit}{" + 2 * MasterKey.BYTES + "}")) {
            throw new Failure("key file " + file + " is damaged, or was not made by 'oblivium keygen'");
        }
        return new MasterKey(HexFormat.of().parseHex(head.group(2)));
    }
}
