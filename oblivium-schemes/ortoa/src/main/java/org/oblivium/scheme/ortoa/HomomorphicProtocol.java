package org.oblivium.scheme.ortoa;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.LongTable;
import org.oblivium.spi.Round;
import org.oblivium.spi.SchemeContext;
import org.oblivium.spi.Sealing;
import org.oblivium.spi.StoreNeed;

/**
 * FHE-ORTOA, which is experimental. A request is an encrypted bit that says "write", and encrypted new contents.
 *
 * <p>Anyone can add to an RLWE ciphertext, so the contents are sealed first, bound to the block and to the access that
 * last wrote it. A changed or stale result then fails to open.
 *
 * <p>Each access adds noise of deviation about 37,000 to a coefficient, and decryption fails at 2^24. The object is
 * made afresh every 1,024 accesses, reads and writes alike, at the end of that round. Even after the largest round
 * allowed, failure is more than ten deviations away.
 */
final class HomomorphicProtocol implements Protocol {
    private static final int ACCESSES_PER_REFRESH = 1024;

    private final byte[] zeros;
    private final RingKey key;
    private final Sealing sealing;

    /** For each block, the count of the access whose sealed contents its object holds. */
    private final LongTable lastWrites;

    HomomorphicProtocol(int blockSize, SchemeContext context) {
        zeros = new byte[blockSize];
        key = new RingKey(context.prf("fhe"));
        sealing = context.sealing("fhe");
        lastWrites = context.tables().longs("last-writes");
    }

    static StoreNeed.Stepped need(int blockSize) {
        int objectBytes = ciphertexts(blockSize) * RingKey.CIPHERTEXT_BYTES;
        return new StoreNeed.Stepped(new HomomorphicStep(), HomomorphicStep.SELECTOR_BYTES + objectBytes, objectBytes);
    }

    private static int ciphertexts(int blockSize) {
        return (blockSize + Sealing.OVERHEAD - 1) / RingKey.MESSAGE_BYTES + 1;
    }

    @Override
    public Exchange create(Round round, int block, long count, byte[] contents) {
        lastWrites.set(block, count);
        return exchange(round, block, count, contents, new byte[0]);
    }

    @Override
    public Exchange access(Round round, int block, long count, byte @Nullable [] change) {
        if (change != null) {
            lastWrites.set(block, count);
        }
        ByteBuffer selector = ByteBuffer.allocate(HomomorphicStep.SELECTOR_BYTES);
        key.encryptSelector(change == null ? 0 : 1, round.random(), selector);
        return exchange(round, block, count, Objects.requireNonNullElse(change, zeros), selector.array());
    }

    @Override
    public boolean writesRepair() {
        return true;
    }

    @Override
    public boolean wearsOut(long count) {
        return count % ACCESSES_PER_REFRESH == 0;
    }

    /**
     * A read seals its zeros too, so that a round that is run again differs from its first try in the same way for both.
     * It seals them under its own count, which is never a last write: the store cannot select them and be believed.
     */
    private Exchange exchange(Round round, int block, long count, byte[] contents, byte[] selector) {
        ByteBuffer out = ByteBuffer.allocate(selector.length + ciphertexts(zeros.length) * RingKey.CIPHERTEXT_BYTES);
        out.put(selector);
        byte[] sealed = sealing.seal(contents, version(block, count));
        ByteBuffer message = ByteBuffer.wrap(Arrays.copyOf(sealed, ciphertexts(zeros.length) * RingKey.MESSAGE_BYTES));
        while (message.hasRemaining()) {
            key.encrypt(message, round.random(), out);
        }
        byte[] expected = version(block, lastWrites.get(block));
        return new Exchange(out.array(), object -> decode(object, expected));
    }

    private byte @Nullable [] decode(byte[] object, byte[] version) {
        ByteBuffer message = ByteBuffer.allocate(ciphertexts(zeros.length) * RingKey.MESSAGE_BYTES);
        for (ByteBuffer in = ByteBuffer.wrap(object); in.hasRemaining(); ) {
            key.decrypt(in, message);
        }
        return sealing.open(Arrays.copyOf(message.array(), zeros.length + Sealing.OVERHEAD), version);
    }

    private static byte[] version(int block, long count) {
        return ByteBuffer.allocate(Integer.BYTES + Long.BYTES)
                .putInt(block)
                .putLong(count)
                .array();
    }
}
