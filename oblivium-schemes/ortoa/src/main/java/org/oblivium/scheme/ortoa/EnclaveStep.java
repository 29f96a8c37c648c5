package org.oblivium.scheme.ortoa;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.Sealing;
import org.oblivium.spi.Step;

/**
 * The trusted half of TEE-ORTOA: opens the request and the object, selects, and seals the result afresh. Whoever runs
 * it sees contents and operations. Nothing here attests to hardware, or resists side channels beyond selecting by mask.
 */
public final class EnclaveStep implements Step {
    static final String KEY_PURPOSE = "ortoa-tee";

    /** A request starts with the block, the count of this access, and a byte that is {@link #WRITE} or zero. */
    static final int HEAD_BYTES = Integer.BYTES + Long.BYTES + 1;

    static final byte WRITE = -1;

    /** The associated data of requests, which no object's can equal. */
    static final byte[] REQUEST = {1};

    @Override
    public String name() {
        return "ortoa-tee/1";
    }

    @Override
    public String keyPurpose() {
        return KEY_PURPOSE;
    }

    @Override
    public Runner open(@Nullable Sealing sealing) {
        Sealing key = requireNonNull(sealing);
        return (object, request) -> select(key, object, request);
    }

    /** The associated data of the object that an access leaves. */
    static byte[] version(int block, long count) {
        return ByteBuffer.allocate(Integer.BYTES + Long.BYTES)
                .putInt(block)
                .putLong(count)
                .array();
    }

    /** A damaged object fails a write as it does a read, or damaging one would tell the two apart. */
    private static byte[] select(Sealing sealing, byte[] object, byte[] sealedRequest) {
        if (sealedRequest.length != HEAD_BYTES + object.length) {
            throw new IllegalArgumentException("a request must be " + HEAD_BYTES + " bytes longer than its object");
        }
        byte[] opened = sealing.open(sealedRequest, REQUEST);
        if (opened == null) {
            return new byte[object.length];
        }
        ByteBuffer request = ByteBuffer.wrap(opened);
        int block = request.getInt();
        long count = request.getLong();
        byte mask = request.get();
        byte[] contents = sealing.open(object, version(block, count - 1));
        if (contents == null) {
            return new byte[object.length];
        }
        for (int i = 0; i < contents.length; i++) {
            contents[i] ^= (byte) (mask & (contents[i] ^ request.get()));
        }
        return sealing.seal(contents, version(block, count));
    }
}
