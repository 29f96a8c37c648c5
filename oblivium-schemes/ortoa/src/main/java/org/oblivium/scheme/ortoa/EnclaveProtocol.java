package org.oblivium.scheme.ortoa;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.Round;
import org.oblivium.spi.SchemeContext;
import org.oblivium.spi.Sealing;
import org.oblivium.spi.StoreNeed;

/** TEE-ORTOA: a request is the operation and the new contents, or zeros, sealed for {@link EnclaveStep}. */
final class EnclaveProtocol implements Protocol {
    private final int blockSize;
    private final Sealing sealing;

    EnclaveProtocol(int blockSize, SchemeContext context) {
        this.blockSize = blockSize;
        sealing = context.sealing(EnclaveStep.KEY_PURPOSE);
    }

    static StoreNeed.Stepped need(int blockSize) {
        int objectBytes = blockSize + Sealing.OVERHEAD;
        return new StoreNeed.Stepped(new EnclaveStep(), EnclaveStep.HEAD_BYTES + objectBytes, objectBytes);
    }

    @Override
    public Exchange create(Round round, int block, long count, byte[] contents) {
        return exchange(sealing.seal(contents, EnclaveStep.version(block, count)), block, count);
    }

    @Override
    public Exchange access(Round round, int block, long count, byte @Nullable [] change) {
        ByteBuffer request = ByteBuffer.allocate(EnclaveStep.HEAD_BYTES + blockSize)
                .putInt(block)
                .putLong(count);
        if (change != null) {
            request.put(EnclaveStep.WRITE).put(change);
        }
        return exchange(sealing.seal(request.array(), EnclaveStep.REQUEST), block, count);
    }

    private Exchange exchange(byte[] bytes, int block, long count) {
        return new Exchange(bytes, object -> sealing.open(object, EnclaveStep.version(block, count)));
    }
}
