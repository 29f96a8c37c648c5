package org.oblivium.round;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.Authenticator;
import org.oblivium.crypto.MasterKey;
import org.oblivium.store.Fences;
import org.oblivium.store.Store;
import org.oblivium.store.StoreException;

/** Tells whose a store is, without a journal. */
public final class Ownership {
    private Ownership() {}

    /** Whether server number {@code place} has a fence that was written under another key than this scoped one. */
    public static boolean isForeign(Store store, int place, MasterKey key) throws StoreException {
        byte[] fence = store.read(new byte[0]).fence();
        List<byte @Nullable []> parts = Fences.several(fence);
        return (parts.isEmpty() ? Stream.ofNullable(fence) : parts.stream())
                .anyMatch(part -> part != null && Fence.decode(part, authenticator(key, place)) == null);
    }

    static Authenticator authenticator(MasterKey key, int place) {
        return key.authenticator("fence/" + place);
    }
}
