package org.oblivium.proxy.storagenode;

import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.MasterKey;
import org.oblivium.crypto.Tls;
import org.oblivium.spi.SettingException;
import org.oblivium.store.RedisAddress;

/**
 * What a storage node is started with.
 *
 * @param tls what it shows to proxies, and asks of them
 * @param backend the address of the Redis that keeps the objects
 * @param password what proxies must give; empty for none
 * @param key the master key, for steps that need one. A node that has it must be trusted with everything.
 * @param nodeKey the {@link MasterKey#nodeKey}, in its place. A node that has it must be trusted with the steps' data.
 */
public record NodeSettings(
        InetSocketAddress address,
        Tls tls,
        RedisAddress backend,
        String password,
        @Nullable MasterKey key,
        @Nullable MasterKey nodeKey) {
    public NodeSettings {
        if (!address.getAddress().isLoopbackAddress() && password.isEmpty()) {
            throw new SettingException("bind must be a loopback address unless requirepass is set");
        }
    }

    /** A node with the master key, or with no key. */
    public NodeSettings(
            InetSocketAddress address, Tls tls, RedisAddress backend, String password, @Nullable MasterKey key) {
        this(address, tls, backend, password, key, null);
    }

    /** Leaves out the passwords. */
    @Override
    public String toString() {
        return "a storage node on " + address;
    }
}
