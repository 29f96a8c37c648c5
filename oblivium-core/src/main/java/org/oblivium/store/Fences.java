package org.oblivium.store;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How a store that keeps a fence in each of several parts reports them as the one fence of a {@link Reading}.
 *
 * <p>If the parts agree, that is their fence. Otherwise it is a zero byte, which no fence starts with, and each distinct
 * fence after its length. The store cannot tell a true fence from a false one, so the reader has to judge them all.
 *
 * <p>One Redis stores the same form while a batch may be there only in part: the fence before it, and the fence after it.
 */
public final class Fences {
    private static final byte SEVERAL = 0;

    /** A fence starts with a version byte, its owner and its epoch. */
    private static final int BATCH_OFFSET = 1 + 2 * Long.BYTES;

    private Fences() {}

    /** An empty array stands for a part that has no fence. */
    static byte @Nullable [] join(List<byte[]> parts) {
        Set<ByteBuffer> distinct = new LinkedHashSet<>();
        parts.forEach(fence -> distinct.add(ByteBuffer.wrap(fence)));
        if (distinct.size() == 1) {
            return parts.get(0).length == 0 ? null : parts.get(0);
        }
        int bytes = distinct.stream()
                .mapToInt(fence -> Integer.BYTES + fence.remaining())
                .sum();
        ByteBuffer joined = ByteBuffer.allocate(1 + bytes).put(SEVERAL);
        distinct.forEach(fence -> joined.putInt(fence.remaining()).put(fence.duplicate()));
        return joined.array();
    }

    /** What stands in the place of {@code stored} from the first write of a batch until all of them have succeeded. */
    static byte[] begun(byte @Nullable [] stored, byte[] next) {
        List<byte @Nullable []> parts = several(stored);
        byte[] complete = parts.isEmpty() ? stored : parts.get(0);
        return requireNonNull(join(List.of(complete == null ? new byte[0] : complete, next)));
    }

    /** The distinct fences of parts that disagree, with null for a part that has none. Empty for any other bytes. */
    public static List<byte @Nullable []> several(byte @Nullable [] reported) {
        if (reported == null || reported.length == 0 || reported[0] != SEVERAL) {
            return List.of();
        }
        List<byte @Nullable []> fences = new ArrayList<>();
        for (ByteBuffer in = ByteBuffer.wrap(reported).position(1); in.hasRemaining(); ) {
            int length = in.remaining() < Integer.BYTES ? -1 : in.getInt();
            if (length < 0 || length > in.remaining()) {
                return List.of();
            }
            fences.add(length == 0 ? null : Arrays.copyOfRange(reported, in.position(), in.position() + length));
            in.position(in.position() + length);
        }
        return fences;
    }

    /** The number of the last batch that a fence claims, unchecked; -1 if it is too short to be a fence. */
    static long batch(byte[] fence) {
        return fence.length < BATCH_OFFSET + Long.BYTES
                ? -1
                : ByteBuffer.wrap(fence).getLong(BATCH_OFFSET);
    }
}
