package org.oblivium.raft;

import java.net.Socket;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.KeyRing;
import org.oblivium.crypto.PeerIdentity;

/**
 * Gives TLS the certificate of the ring's current master key. It looks the key up at each handshake, so that a change
 * of key needs no restart.
 */
final class PeerKeys extends X509ExtendedKeyManager {
    private final KeyRing ring;
    private final Map<String, PeerIdentity> identities = new ConcurrentHashMap<>();

    PeerKeys(KeyRing ring) {
        this.ring = ring;
    }

    /** Whether the holder of this certificate has a master key that is trusted now. */
    boolean trusts(X509Certificate certificate) {
        return ring.trusted().stream()
                .anyMatch(key ->
                        identity(key.fingerprint()).certificate().getPublicKey().equals(certificate.getPublicKey()));
    }

    private PeerIdentity identity(String fingerprint) {
        return identities.computeIfAbsent(
                fingerprint, unused -> PeerIdentity.of(ring.find(fingerprint).orElseThrow()));
    }

    private @Nullable String alias(String... keyTypes) {
        return Arrays.stream(keyTypes).anyMatch(type -> type.startsWith("EC"))
                ? ring.current().fingerprint()
                : null;
    }

    @Override
    public @Nullable String chooseEngineClientAlias(String[] keyTypes, Principal[] issuers, SSLEngine engine) {
        return alias(keyTypes);
    }

    @Override
    public @Nullable String chooseEngineServerAlias(String keyType, Principal[] issuers, SSLEngine engine) {
        return alias(keyType);
    }

    @Override
    public @Nullable String chooseClientAlias(String[] keyTypes, Principal[] issuers, Socket socket) {
        return alias(keyTypes);
    }

    @Override
    public @Nullable String chooseServerAlias(String keyType, Principal[] issuers, Socket socket) {
        return alias(keyType);
    }

    @Override
    public String[] getClientAliases(String keyType, Principal[] issuers) {
        return Stream.ofNullable(alias(keyType)).toArray(String[]::new);
    }

    @Override
    public String[] getServerAliases(String keyType, Principal[] issuers) {
        return getClientAliases(keyType, issuers);
    }

    @Override
    public X509Certificate[] getCertificateChain(String alias) {
        return new X509Certificate[] {identity(alias).certificate()};
    }

    @Override
    public PrivateKey getPrivateKey(String alias) {
        return identity(alias).privateKey();
    }
}
