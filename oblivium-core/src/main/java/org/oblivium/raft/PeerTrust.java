package org.oblivium.raft;

import java.net.Socket;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedTrustManager;

/** Accepts only the holders of the master key. The handshake has proved that the peer owns the certificate's key. */
final class PeerTrust extends X509ExtendedTrustManager {
    /** The peer's certificate comes from another master key. TLS keeps this among the causes of its own exception. */
    static final class UntrustedKey extends CertificateException {
        private static final long serialVersionUID = 1;

        UntrustedKey() {
            super(Pipes.ANOTHER_KEY);
        }
    }

    private final PeerKeys keys;

    PeerTrust(PeerKeys keys) {
        this.keys = keys;
    }

    private void check(X509Certificate[] chain) throws CertificateException {
        if (chain.length == 0 || !keys.trusts(chain[0])) {
            throw new UntrustedKey();
        }
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
        check(chain);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket) throws CertificateException {
        check(chain);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine) throws CertificateException {
        check(chain);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
        check(chain);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket) throws CertificateException {
        check(chain);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine) throws CertificateException {
        check(chain);
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return new X509Certificate[0];
    }
}
