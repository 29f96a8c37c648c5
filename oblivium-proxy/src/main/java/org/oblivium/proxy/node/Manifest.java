package org.oblivium.proxy.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.oblivium.crypto.MasterKey;
import org.oblivium.io.DurableFiles;
import org.oblivium.io.Failure;

/**
 * The state folder's description of itself, written once. It is text: a line with the format version, a {@code name
 * value} line for each fixed setting, the store's identity, a fingerprint of the key, and an HMAC of all that.
 */
record Manifest(String storeId, Map<String, String> settings) {
    private static final int VERSION = 1;
    private static final int MAX_BYTES = 1 << 20;
    private static final Pattern FORM = Pattern.compile(
            "(oblivium-state \\d+\\n(.*)store-id (\\p{XDigit}{32})\\nkey (\\p{XDigit}+)\\n)mac (\\p{XDigit}{64})\\n",
            Pattern.DOTALL);

    static Manifest create(Path file, MasterKey key, Map<String, String> settings, RandomGenerator entropy)
            throws IOException {
        byte[] id = new byte[16];
        entropy.nextBytes(id);
        Manifest manifest = new Manifest(HexFormat.of().formatHex(id), settings);
        StringBuilder body = new StringBuilder("oblivium-state " + VERSION + "\n");
        settings.forEach((name, value) -> body.append(name)
                .append(' ')
                .append(URLEncoder.encode(value, UTF_8))
                .append('\n'));
        body.append("store-id ")
                .append(manifest.storeId)
                .append("\nkey ")
                .append(fingerprint(key))
                .append('\n');
        DurableFiles.create(file, (body + "mac " + mac(key, body.toString()) + "\n").getBytes(UTF_8));
        return manifest;
    }

    static Manifest read(Path file, Supplier<MasterKey> keySource, Path keyFile) throws IOException {
        String text;
        try (InputStream in = Files.newInputStream(file)) {
            text = new String(in.readNBytes(MAX_BYTES), UTF_8);
        }
        Matcher version = Pattern.compile("oblivium-state (\\d{1,9})\\n").matcher(text);
        if (version.lookingAt()) {
            Failure.checkVersion(file.toString(), Integer.parseInt(version.group(1)), VERSION);
        }
        MasterKey key = keySource.get();
        Matcher parts = FORM.matcher(text);
        boolean wellFormed = parts.matches();
        if (wellFormed && !parts.group(4).equals(fingerprint(key))) {
            throw new Failure("wrong key file: " + keyFile + " is not the key of the state folder " + file.getParent());
        }
        if (!wellFormed || !parts.group(5).equals(mac(key, parts.group(1)))) {
            throw new Failure("the state folder is corrupt: " + file + " has been altered");
        }
        Map<String, String> settings = new LinkedHashMap<>();
        parts.group(2)
                .lines()
                .map(line -> line.split(" ", 2))
                .forEach(pair -> settings.put(pair[0], URLDecoder.decode(pair[1], UTF_8)));
        return new Manifest(parts.group(3), settings);
    }

    private static String fingerprint(MasterKey key) {
        return HexFormat.of().formatHex(key.authenticator("fingerprint").tag(new byte[0]), 0, 8);
    }

    private static String mac(MasterKey key, String body) {
        return HexFormat.of().formatHex(key.authenticator("manifest").tag(body.getBytes(UTF_8)));
    }
}
