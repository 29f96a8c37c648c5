package org.oblivium.proxy.simulation;

import org.oblivium.proxy.relay.Uplink;

/** A node around an uplink that needs no password, and ignores what the leader shares. */
public final class QuietOwner implements Uplink.Owner {
    @Override
    public void attached(byte[] storeDescription) {}

    @Override
    public void share(byte[][] words) {}

    @Override
    public void shutDown() {}

    @Override
    public boolean needsPassword() {
        return false;
    }

    @Override
    public int mostClients() {
        return 10;
    }
}
