package org.oblivium.proxy.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.oblivium.crypto.Tls;
import org.oblivium.proxy.internal.TextFile;
import org.oblivium.proxy.text.Text;
import org.oblivium.spi.SettingException;
import org.oblivium.store.RedisAddress;

/** The settings that hold secrets and certificates. Each method refuses a bad one with a {@link SettingException}. */
public final class Credentials {
    private static final int MAX_SECRET_BYTES = 4096;

    private final Map<String, String> given;

    public Credentials(Map<String, String> given) {
        this.given = Map.copyOf(given);
    }

    /** The setting of this name, or the line in the file that {@code NAME-file} names; empty if there is neither. */
    public String secret(String name) {
        String fileSetting = name + "-file";
        if (text(fileSetting).isEmpty()) {
            return text(name);
        }
        if (!text(name).isEmpty()) {
            throw new SettingException(name + " and " + fileSetting + " must not both be given");
        }
        List<String> lines = new String(
                        Text.bytes(TextFile.read(fileSetting, text(fileSetting), MAX_SECRET_BYTES)), UTF_8)
                .lines()
                .filter(line -> !line.isEmpty())
                .toList();
        if (lines.size() != 1 || lines.get(0).contains("\uFFFD")) {
            throw new SettingException(fileSetting + " must name a file with one line of UTF-8 text");
        }
        return lines.get(0);
    }

    /**
     * The certificate that a server shows to its clients, and the authorities that it checks theirs against;
     * {@link Tls#NONE} for plain connections.
     */
    public Tls serverTls() {
        Tls tls = Tls.read("tls-", this::text);
        if (tls.identity() == null && tls.trust() != null) {
            throw new SettingException("tls-ca-cert-file needs tls-cert-file and tls-key-file");
        }
        return tls;
    }

    /**
     * Adds to an address the user, password and certificates from the settings whose names start with {@code side}. A
     * password file is read now, and again for each new connection.
     */
    public RedisAddress login(String side, RedisAddress address) {
        return address.withLogin(
                text(side + "-user"), () -> secret(side + "-password"), Tls.read(side + "-", this::text));
    }

    /** Parses one address of the {@code backend} setting, and adds its login and its limit on requests. */
    public RedisAddress store(String address) {
        String side = Option.BACKEND.word();
        return login(side, RedisAddress.parseStore(side, address))
                .withSentinelLogin(() -> secret(Option.BACKEND_SENTINEL_PASSWORD.word()))
                .withMaxRequestBytes(maxRequestBytes());
    }

    private int maxRequestBytes() {
        Option option = Option.BACKEND_MAX_REQUEST_SIZE;
        String size = text(option.word()).isEmpty() ? option.fallback() : text(option.word());
        return (int) option.parse(size);
    }

    public KeySource key(Path file) {
        return new KeySource(file, secret(Option.KEY_PASSPHRASE.word()));
    }

    public String text(String name) {
        return given.getOrDefault(name, "");
    }
}
