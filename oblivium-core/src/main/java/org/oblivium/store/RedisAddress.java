package org.oblivium.store;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.SslOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.protocol.ProtocolVersion;
import java.time.Duration;
import java.util.Optional;
import org.oblivium.crypto.Tls;
import org.oblivium.spi.SettingException;

/** Where a Redis server is, and how to be let in. Neither its text form nor its errors hold a password. */
public final class RedisAddress {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(3);

    private final String setting;
    private final RedisURI uri;
    private final Tls tls;

    private RedisAddress(String setting, RedisURI uri, Tls tls) {
        this.setting = setting;
        this.uri = uri;
        this.tls = tls;
    }

    /**
     * Checks an address without connecting.
     *
     * @param setting the name that a {@link SettingException} blames
     */
    public static RedisAddress parse(String setting, String text) {
        try {
            RedisURI uri = text.matches("(?s)rediss?://.*") ? RedisURI.create(text) : null;
            if (uri == null || uri.getHost() == null || uri.getHost().matches("[^\\[]*[:@].*")) {
                throw malformed(setting);
            }
            uri.setTimeout(CONNECT_TIMEOUT);
            return new RedisAddress(setting, uri, Tls.NONE);
        } catch (IllegalArgumentException | IllegalStateException e) {
            throw malformed(setting);
        }
    }

    /** With a user and a password in place of those in the address, each unless it is empty. */
    public RedisAddress with(String user, String password, Tls secured) {
        if (!secured.equals(Tls.NONE) && !uri.isSsl()) {
            throw new SettingException(setting + " must be a rediss:// address, since certificates are given for it");
        }
        RedisCredentials own = uri.getCredentialsProviderAsync()
                .resolveCredentialsAsync()
                .toCompletableFuture()
                .join();
        RedisURI copy = RedisURI.builder(uri).build();
        if (!user.isEmpty() || !password.isEmpty()) {
            char[] secret = password.isEmpty() && own.hasPassword() ? own.getPassword() : password.toCharArray();
            copy.setAuthentication(user.isEmpty() ? own.getUsername() : user, secret);
        }
        return new RedisAddress(setting, copy, secured);
    }

    /** A copy, for Lettuce. */
    public RedisURI uri() {
        return RedisURI.builder(uri).build();
    }

    /** Lettuce's own reconnecting is off, since it would send commands a second time. */
    public ClientOptions options() {
        SslOptions.Builder secured = SslOptions.builder().jdkSslProvider();
        Optional.ofNullable(tls.identity()).ifPresent(secured::keyManager);
        Optional.ofNullable(tls.trust()).ifPresent(secured::trustManager);
        return ClientOptions.builder()
                .autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .protocolVersion(ProtocolVersion.RESP2)
                .timeoutOptions(TimeoutOptions.builder().timeoutCommands(false).build())
                .socketOptions(
                        SocketOptions.builder().connectTimeout(CONNECT_TIMEOUT).build())
                .sslOptions(secured.build())
                .build();
    }

    /** As {@code host:port}. */
    @Override
    public String toString() {
        return uri.getHost() + ":" + uri.getPort();
    }

    private static SettingException malformed(String setting) {
        return new SettingException(
                setting + " must have the form redis://[[user]:password@]host[:port][/database], or rediss:// for TLS");
    }
}
