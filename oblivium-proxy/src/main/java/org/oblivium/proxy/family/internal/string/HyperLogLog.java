package org.oblivium.proxy.family.internal.string;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.keyspace.Refusal;
import org.oblivium.proxy.keyspace.StringValue;
import org.oblivium.proxy.text.Text;

/**
 * Redis's HyperLogLog, in Redis's own string format, so that one can be copied between the two. After a 16-byte header
 * come 16,384 registers: dense at six bits each, or sparse as runs. The estimator is that of Ertl's "New cardinality
 * estimation algorithms for HyperLogLog sketches".
 */
final class HyperLogLog {
    static final int HEADER_BYTES = 16;

    private static final int INDEX_BITS = 14;
    private static final int REGISTERS = 1 << INDEX_BITS;
    private static final int RANK_BITS = Long.SIZE - INDEX_BITS;
    private static final int DENSE_BYTES = HEADER_BYTES + REGISTERS * 6 / 8;
    private static final int MAX_SPARSE_BYTES = 3000;
    private static final int MAX_SPARSE_RANK = 32;

    private final byte[] registers = new byte[REGISTERS];
    private boolean dense;

    /** Takes in a stored HyperLogLog. */
    void merge(StringValue value) {
        byte[] bytes = value.length() > DENSE_BYTES * 4 ? new byte[0] : value.read();
        if (bytes.length < HEADER_BYTES
                || !Text.of(bytes).startsWith("HYLL")
                || (bytes[4] != 1 && (bytes[4] != 0 || bytes.length != DENSE_BYTES))) {
            throw new Refusal("WRONGTYPE Key is not a valid HyperLogLog string value.");
        }
        if (bytes[4] == 0) {
            dense = true;
            byte[] padded = Arrays.copyOf(bytes, DENSE_BYTES + 1);
            ByteBuffer in = ByteBuffer.wrap(padded).order(ByteOrder.LITTLE_ENDIAN);
            for (int i = 0; i < REGISTERS; i++) {
                raise(i, in.getShort(HEADER_BYTES + i * 6 / 8) >> (i * 6 % 8) & 63);
            }
            return;
        }
        int index = 0;
        for (int at = HEADER_BYTES; at < bytes.length && index <= REGISTERS; at++) {
            int code = Byte.toUnsignedInt(bytes[at]);
            int run = 1
                    + (code >= 0x80
                            ? code & 3
                            : code < 0x40 || at + 1 == bytes.length
                                    ? code
                                    : (code & 0x3f) << 8 | Byte.toUnsignedInt(bytes[++at]));
            for (int i = index; code >= 0x80 && i < Math.min(REGISTERS, index + run); i++) {
                raise(i, (code >> 2 & 31) + 1);
            }
            index += run;
        }
        if (index != REGISTERS) {
            throw new Refusal("INVALIDOBJ Corrupted HLL object detected");
        }
    }

    /** Returns whether a register changed. */
    boolean add(byte[] element) {
        long hash = murmur(element);
        return raise(
                (int) hash & (REGISTERS - 1), Long.numberOfTrailingZeros(hash >>> INDEX_BITS | 1L << RANK_BITS) + 1);
    }

    long count() {
        int[] histogram = new int[64];
        for (byte rank : registers) {
            histogram[rank]++;
        }
        double sum = REGISTERS * tau(1 - (double) histogram[RANK_BITS + 1] / REGISTERS);
        for (int rank = RANK_BITS; rank >= 1; rank--) {
            sum = (sum + histogram[rank]) / 2;
        }
        sum += REGISTERS * sigma((double) histogram[0] / REGISTERS);
        return Math.round(0.5 / Math.log(2) * REGISTERS * REGISTERS / sum);
    }

    /** The stored form, with its cached count marked as stale. */
    byte[] encode() {
        byte[] sparse = dense ? null : encodeSparse();
        ByteBuffer out = ByteBuffer.allocate(sparse == null ? DENSE_BYTES : HEADER_BYTES + sparse.length);
        out.put(Text.bytes("HYLL"))
                .put((byte) (sparse == null ? 0 : 1))
                .put(HEADER_BYTES - 1, (byte) 0x80)
                .position(HEADER_BYTES);
        for (int i = 0; sparse == null && i < REGISTERS; i += 4) {
            int four = registers[i] | registers[i + 1] << 6 | registers[i + 2] << 12 | registers[i + 3] << 18;
            out.put((byte) four).put((byte) (four >> 8)).put((byte) (four >> 16));
        }
        return (sparse == null ? out : out.put(sparse)).array();
    }

    private byte @Nullable [] encodeSparse() {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        for (int start = 0, run; start < REGISTERS; start += run) {
            int rank = registers[start];
            run = 1;
            while (start + run < REGISTERS && registers[start + run] == rank && (rank == 0 || run < 4)) {
                run++;
            }
            if (rank == 0 && run > 64) {
                out.write(0x40 | (run - 1) >> 8);
            }
            out.write(rank == 0 ? run - 1 : 0x80 | (rank - 1) << 2 | (run - 1));
            if (rank > MAX_SPARSE_RANK || HEADER_BYTES + out.size() > MAX_SPARSE_BYTES) {
                return null;
            }
        }
        return out.toByteArray();
    }

    private boolean raise(int index, int rank) {
        boolean higher = rank > registers[index];
        registers[index] = higher ? (byte) rank : registers[index];
        return higher;
    }

    private static double sigma(double share) {
        double sum = share == 1 ? Double.POSITIVE_INFINITY : share;
        double power = share;
        for (double weight = 1, before = -1; sum != before; weight *= 2) {
            before = sum;
            power *= power;
            sum += power * weight;
        }
        return sum;
    }

    private static double tau(double share) {
        double sum = 1 - share;
        double root = share;
        for (double weight = 0.5, before = -1; sum != before; weight /= 2) {
            before = sum;
            root = Math.sqrt(root);
            sum -= (1 - root) * (1 - root) * weight;
        }
        return sum / 3;
    }

    /** MurmurHash64A, with Redis's seed. */
    private static long murmur(byte[] bytes) {
        long multiplier = 0xc6a4a7935bd1e995L;
        ByteBuffer in =
                ByteBuffer.wrap(Arrays.copyOf(bytes, bytes.length + Long.BYTES)).order(ByteOrder.LITTLE_ENDIAN);
        long hash = 0xadc83b19L ^ bytes.length * multiplier;
        for (int words = bytes.length / Long.BYTES; words > 0; words--) {
            long word = in.getLong() * multiplier;
            hash = (hash ^ (word ^ word >>> 47) * multiplier) * multiplier;
        }
        hash = bytes.length % Long.BYTES == 0 ? hash : (hash ^ in.getLong()) * multiplier;
        hash = (hash ^ hash >>> 47) * multiplier;
        return hash ^ hash >>> 47;
    }
}
