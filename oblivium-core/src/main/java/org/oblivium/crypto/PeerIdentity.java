package org.oblivium.crypto;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.security.AlgorithmParameters;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.ECParameterSpec;
import java.security.spec.ECPrivateKeySpec;
import java.time.Instant;
import java.util.Date;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1Integer;
import org.bouncycastle.asn1.DERBitString;
import org.bouncycastle.asn1.DERSequence;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.bouncycastle.asn1.x509.TBSCertificate;
import org.bouncycastle.asn1.x509.Time;
import org.bouncycastle.asn1.x509.V3TBSCertificateGenerator;
import org.bouncycastle.asn1.x9.X9ECParameters;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import org.bouncycastle.crypto.ec.CustomNamedCurves;
import org.bouncycastle.util.Arrays;

/**
 * What the nodes of a deployment prove themselves with in TLS: a P-256 key pair that follows from the master key, in a
 * certificate that it signs itself. Whoever has the master key has the same pair, so names and dates are not checked.
 */
public record PeerIdentity(PrivateKey privateKey, X509Certificate certificate) {
    private static final long FAR_FUTURE_SECONDS = 253_402_300_799L;

    public static PeerIdentity of(MasterKey key) {
        X9ECParameters curve = CustomNamedCurves.getByName("secp256r1");
        byte[] wide = Arrays.concatenate(key.derive("peer/high"), key.derive("peer/low"));
        BigInteger secret = new BigInteger(1, wide)
                .mod(curve.getN().subtract(BigInteger.ONE))
                .add(BigInteger.ONE);
        byte[] point = curve.getG().multiply(secret).getEncoded(false);
        try {
            AlgorithmParameters named = AlgorithmParameters.getInstance("EC");
            named.init(new ECGenParameterSpec("secp256r1"));
            PrivateKey privateKey = KeyFactory.getInstance("EC")
                    .generatePrivate(new ECPrivateKeySpec(secret, named.getParameterSpec(ECParameterSpec.class)));
            return new PeerIdentity(privateKey, certify(point, privateKey));
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalStateException(e);
        }
    }

    private static X509Certificate certify(byte[] point, PrivateKey signer)
            throws GeneralSecurityException, IOException {
        AlgorithmIdentifier algorithm = new AlgorithmIdentifier(X9ObjectIdentifiers.ecdsa_with_SHA256);
        X500Name name = new X500Name("CN=oblivium");
        V3TBSCertificateGenerator fields = new V3TBSCertificateGenerator();
        fields.setSerialNumber(new ASN1Integer(1));
        fields.setSignature(algorithm);
        fields.setIssuer(name);
        fields.setSubject(name);
        fields.setStartDate(new Time(Date.from(Instant.EPOCH)));
        fields.setEndDate(new Time(Date.from(Instant.ofEpochSecond(FAR_FUTURE_SECONDS))));
        fields.setSubjectPublicKeyInfo(new SubjectPublicKeyInfo(
                new AlgorithmIdentifier(X9ObjectIdentifiers.id_ecPublicKey, X9ObjectIdentifiers.prime256v1), point));
        TBSCertificate body = fields.generateTBSCertificate();
        Signature signature = Signature.getInstance("SHA256withECDSA");
        signature.initSign(signer);
        signature.update(body.getEncoded());
        byte[] encoded =
                new DERSequence(new ASN1Encodable[] {body, algorithm, new DERBitString(signature.sign())}).getEncoded();
        return (X509Certificate)
                CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(encoded));
    }
}
