package org.oblivium.crypto;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManagerFactory;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Failure;
import org.oblivium.spi.SettingException;

/**
 * One end of TLS connections.
 *
 * @param identity its certificate and key, if it shows one
 * @param trust the authorities whose certificates it accepts, if any are named
 */
public record Tls(
        @Nullable KeyManagerFactory identity, @Nullable TrustManagerFactory trust) {
    public static final Tls NONE = new Tls(null, null);

    private static final int MAX_FILE_BYTES = 4 << 20;
    private static final Map<String, String> SIGNATURES =
            Map.of("RSA", "SHA256withRSA", "EC", "SHA256withECDSA", "EdDSA", "EdDSA");

    /**
     * Reads the PEM files that the settings {@code cert-file}, {@code key-file} and {@code ca-cert-file} name.
     *
     * @param prefix what the names of the three start with
     * @param settings gives a setting's value, or the empty string
     * @throws SettingException if a file cannot be used
     */
    public static Tls read(String prefix, UnaryOperator<String> settings) {
        PemFile certificate = new PemFile(prefix + "cert-file", settings);
        PemFile key = new PemFile(prefix + "key-file", settings);
        PemFile authorities = new PemFile(prefix + "ca-cert-file", settings);
        if (certificate.named() != key.named()) {
            throw new SettingException(certificate.setting + " and " + key.setting + " must be given together");
        }
        try {
            return new Tls(
                    certificate.named() ? identity(certificate, key) : null,
                    authorities.named() ? trust(authorities.certificates()) : null);
        } catch (GeneralSecurityException | IOException e) {
            throw new SettingException(certificate.setting + " cannot be used: " + Failure.reason(e));
        }
    }

    public SSLContext context() {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(
                    identity == null ? null : identity.getKeyManagers(),
                    trust == null ? null : trust.getTrustManagers(),
                    null);
            return context;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** A server that names authorities accepts only clients whose certificates they signed. */
    public SSLParameters serverParameters() {
        SSLParameters parameters = new SSLParameters();
        parameters.setProtocols(new String[] {"TLSv1.3", "TLSv1.2"});
        parameters.setUseCipherSuitesOrder(true);
        parameters.setNeedClientAuth(trust != null);
        return parameters;
    }

    private static KeyManagerFactory identity(PemFile certificate, PemFile keyFile)
            throws GeneralSecurityException, IOException {
        Certificate[] chain = certificate.certificates();
        PrivateKey key = keyFile.privateKey();
        if (!belongTogether(key, chain[0].getPublicKey())) {
            throw keyFile.refusal("the key of the first certificate in " + certificate.setting, "it holds another");
        }
        KeyStore store = emptyStore();
        store.setKeyEntry("identity", key, new char[0], chain);
        KeyManagerFactory factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        factory.init(store, new char[0]);
        return factory;
    }

    private static boolean belongTogether(PrivateKey key, PublicKey certified) throws GeneralSecurityException {
        Signature signature = Signature.getInstance(SIGNATURES.getOrDefault(key.getAlgorithm(), key.getAlgorithm()));
        signature.initSign(key);
        byte[] proof = signature.sign();
        try {
            signature.initVerify(certified);
            return signature.verify(proof);
        } catch (InvalidKeyException | SignatureException otherKind) {
            return false;
        }
    }

    private static TrustManagerFactory trust(Certificate[] authorities) throws GeneralSecurityException, IOException {
        KeyStore store = emptyStore();
        for (int i = 0; i < authorities.length; i++) {
            store.setCertificateEntry("authority " + i, authorities[i]);
        }
        TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        factory.init(store);
        return factory;
    }

    private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        return store;
    }

    private record PemFile(String setting, String path) {
        PemFile(String setting, UnaryOperator<String> settings) {
            this(setting, settings.apply(setting));
        }

        boolean named() {
            return !path.isEmpty();
        }

        Certificate[] certificates() throws GeneralSecurityException, IOException {
            String wanted = "a PEM file of certificates";
            List<Certificate> found = new ArrayList<>();
            for (Object object : objects(wanted)) {
                if (object instanceof X509CertificateHolder holder) {
                    found.add(new JcaX509CertificateConverter().getCertificate(holder));
                }
            }
            if (found.isEmpty()) {
                throw refusal(wanted, "it holds none");
            }
            return found.toArray(Certificate[]::new);
        }

        PrivateKey privateKey() throws IOException {
            String wanted = "a PEM file with an unencrypted private key";
            for (Object object : objects(wanted)) {
                if ((object instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : object)
                        instanceof PrivateKeyInfo key) {
                    return new JcaPEMKeyConverter().getPrivateKey(key);
                }
            }
            throw refusal(wanted, "it holds none");
        }

        private List<Object> objects(String wanted) {
            try (InputStream in = Files.newInputStream(Path.of(path))) {
                String text = new String(in.readNBytes(MAX_FILE_BYTES), UTF_8).replace("\uFEFF", "");
                PEMParser parser = new PEMParser(new StringReader(text));
                List<Object> objects = new ArrayList<>();
                for (Object object = parser.readObject(); object != null; object = parser.readObject()) {
                    objects.add(object);
                }
                return objects;
            } catch (IOException | IllegalArgumentException | IllegalStateException e) {
                throw refusal(wanted, Failure.reason(e));
            }
        }

        SettingException refusal(String wanted, String reason) {
            // A key is sometimes pasted in place of its file's name.
            String shown = path.contains("-----") ? "its contents" : path + ": " + reason;
            return new SettingException(setting + " must name " + wanted + ", not " + shown);
        }
    }
}
