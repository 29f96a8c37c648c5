package org.oblivium.round;

import java.util.List;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.oblivium.store.Batch;

/** A batch on its way from the outbox to the stores. Each server's part of it is sealed ahead, or else when it is asked for. */
final class OutgoingBatch {
    /** A smaller batch is sealed sooner than another thread could be woken. */
    private static final int SEAL_AHEAD_BYTES = 128 << 10;

    final long number;
    final PlainBatch plain;
    private final ObjectCodec codec;
    private final Placement placement;
    private @Nullable ForkJoinTask<List<Batch>> sealing;
    private @Nullable List<Batch> sealed;

    OutgoingBatch(long number, PlainBatch plain, ObjectCodec codec, Placement placement) {
        this.number = number;
        this.plain = plain;
        this.codec = codec;
        this.placement = placement;
    }

    /** Has another thread seal a large batch. That thread has the codec until {@link #awaitSealing} returns. */
    void startSealing() {
        if ((long) plain.writes().size() * codec.objectBytes() >= SEAL_AHEAD_BYTES) {
            sealing = ForkJoinPool.commonPool().submit(this::sealAll);
        }
    }

    void awaitSealing() {
        if (sealing != null) {
            sealed = sealing.join();
        }
    }

    void sealNow() {
        if (sealed == null) {
            sealed = sealAll();
        }
    }

    Batch sealedFor(int server) {
        return sealed == null ? plain.seal(codec, placement, server) : sealed.get(server);
    }

    private List<Batch> sealAll() {
        return IntStream.range(0, placement.servers())
                .mapToObj(server -> plain.seal(codec, placement, server))
                .toList();
    }
}
