package org.oblivium.round;

import java.util.function.IntSupplier;
import org.oblivium.round.internal.GatedQueue;

/** Decides for a {@link BlockPool} when a round starts and how large it is, as a grant from outside says. */
final class RoundGate implements GatedQueue {
    private final IntSupplier queued;
    private final int maxAccesses;
    private final Runnable requestCut;
    private final Runnable changed;
    private final IntSupplier randomBlocks;
    private int granted;
    private int epochAccesses;
    private boolean open;
    private boolean closing;

    /** {@code open} tells whether a round is open already, as after a restart. */
    RoundGate(
            IntSupplier queued,
            int maxAccesses,
            boolean open,
            Runnable requestCut,
            Runnable changed,
            IntSupplier randomBlocks) {
        this.queued = queued;
        this.maxAccesses = maxAccesses;
        this.open = open;
        this.requestCut = requestCut;
        this.changed = changed;
        this.randomBlocks = randomBlocks;
    }

    @Override
    public int waiting() {
        return queued.getAsInt();
    }

    @Override
    public int maxAccesses() {
        return maxAccesses;
    }

    @Override
    public boolean busy() {
        return granted > 0 || open || closing;
    }

    @Override
    public void grant(int accesses, int ofAllShards) {
        epochAccesses = ofAllShards;
        granted = Math.min(accesses, maxAccesses);
        requestCut.run();
    }

    void enqueued() {
        if (waiting() == 1) {
            changed.run();
        }
    }

    void committed() {
        closing = false;
        changed.run();
    }

    /** Notes a cut, and returns the size of the round that it opens, which is zero without a grant. */
    int takeGrant() {
        int size = granted;
        granted = 0;
        closing = open;
        open = size > 0;
        return size;
    }

    /** The accesses of all shards in the epoch of the last grant. */
    int epochAccesses() {
        return epochAccesses;
    }

    int randomBlock() {
        return randomBlocks.getAsInt();
    }
}
