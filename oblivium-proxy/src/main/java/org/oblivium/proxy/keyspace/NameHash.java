package org.oblivium.proxy.keyspace;

import org.bouncycastle.crypto.macs.SipHash;
import org.bouncycastle.crypto.params.KeyParameter;

/** SipHash under a secret key, so that nobody can choose names that collide or tell which block a name picks. */
final class NameHash {
    private final SipHash sipHash = new SipHash();

    NameHash(byte[] key) {
        sipHash.init(new KeyParameter(key));
    }

    long of(byte[] name) {
        sipHash.update(name, 0, name.length);
        return sipHash.doFinal();
    }
}
