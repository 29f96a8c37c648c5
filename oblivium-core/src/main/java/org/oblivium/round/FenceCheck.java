package org.oblivium.round;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.Authenticator;
import org.oblivium.store.Fences;
import org.oblivium.store.Store;
import org.oblivium.store.StoreException;

/** Writes one store's fences, and tells whether a fence that the store reports comes from this journal. */
final class FenceCheck {
    private final Store store;
    private final Authenticator authenticator;
    private final Ledger ledger;
    private boolean nextBatchInDoubt;

    FenceCheck(Store store, Authenticator authenticator, Ledger ledger) {
        this.store = store;
        this.authenticator = authenticator;
        this.ledger = ledger;
    }

    /** Says whether the store may already have the batch after the journal's last, which was sent before a crash. */
    void setNextBatchInDoubt(boolean inDoubt) {
        nextBatchInDoubt = inDoubt;
    }

    /** Whether this is the fence of the batch in doubt, as it stands in this epoch. */
    boolean isOfBatchInDoubt(byte @Nullable [] stored) {
        return nextBatchInDoubt && Arrays.equals(stored, after(ledger.lastBatch() + 1));
    }

    /** The stored form of the fence that follows a batch in this epoch. */
    byte[] after(long batch) {
        return ledger.fenceAfter(batch).encode(authenticator);
    }

    /** A store whose parts disagree is as far as the last of them, and each part must have a fence of this journal's. */
    byte @Nullable [] furthestBehind(byte @Nullable [] reported) throws StoreException {
        byte[] last = reported;
        Fence least = null;
        for (byte[] part : Fences.several(reported)) {
            Fence fence = recognise(part);
            if (least == null || fence.isBehind(least)) {
                least = fence;
                last = part;
            }
        }
        return last;
    }

    /** Decodes a fence, and throws if this journal did not write it. */
    Fence recognise(byte @Nullable [] stored) throws StoreException {
        Fence fence = stored == null ? Fence.NONE : Fence.decode(stored, authenticator);
        if (fence == null) {
            boolean newer = stored != null && stored.length > 0 && stored[0] > Fence.VERSION;
            throw new StoreException(
                    store,
                    newer
                            ? "has a fence in a newer format, or one that Oblivium did not write; upgrade Oblivium"
                            : "belongs to another state folder; use that folder, or another store or namespace");
        }
        if (!ledger.wrote(fence, nextBatchInDoubt ? 1 : 0)) {
            throw new StoreException(
                    store, "is ahead of this state folder, which is a stale copy or has lost the end of its journal");
        }
        return fence;
    }

    /** The error for a store that has this fence, and cannot be brought up to the expected batch. */
    StoreException steppedBack(Fence fence, long expected) {
        return new StoreException(
                store,
                fence.equals(Fence.NONE)
                        ? "is empty: it was wiped, or it is not the store that this state folder was made with"
                        : "has lost batches " + (fence.batch() + 1) + " to " + expected
                                + ", more than can be sent again; restore it, or see accept-data-loss");
    }
}
