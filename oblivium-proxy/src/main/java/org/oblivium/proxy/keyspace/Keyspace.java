package org.oblivium.proxy.keyspace;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.oblivium.round.BlockService;
import org.oblivium.spi.IntTable;
import org.oblivium.spi.Prf;

/** The sixteen databases over one block service. It belongs to the thread that runs commands. */
public final class Keyspace {
    public static final int DATABASES = 16;

    final BlockService blocks;
    final KeyspaceLimits limits;
    final Allocator allocator;
    final NameHash nameHash;
    final byte[] zeros;

    private final List<Database> databases = new ArrayList<>();

    /** For each database number, its table's number less its own. {@code SWAPDB} changes these and nothing else. */
    private final IntTable swaps;

    private final Map<ByteBuffer, Integer> reservedBlocks = new HashMap<>();

    /** The sizes of things at one moment. The lists have a figure for each database. */
    public record Census(int usedBlocks, long directoryBytes, List<Integer> keys, List<Integer> expiring) {
        public static final Census EMPTY = new Census(0, 0, List.of(), List.of());
    }

    /**
     * Rebuilds the indexes from the journaled directory.
     *
     * @param placedKeys keys whose first block should be block 0, 1, 2 and so on, as the scheme was told to expect
     */
    public Keyspace(BlockService blocks, KeyspaceLimits limits, Prf secret, List<byte[]> placedKeys) {
        this.blocks = blocks;
        this.limits = limits;
        nameHash = new NameHash(secret);
        zeros = new byte[blocks.geometry().blockSize()];
        allocator = new Allocator(blocks.geometry().capacity(), placedKeys.size());
        placedKeys.forEach(name -> reservedBlocks.put(ByteBuffer.wrap(name), reservedBlocks.size()));
        swaps = blocks.tables().ints("swaps");
        for (int i = 0; i < DATABASES; i++) {
            databases.add(new Database(blocks.tables().bytes("database-" + i), nameHash, this::adopt));
        }
    }

    private void adopt(Entry entry) {
        for (int block : entry.blocks().all()) {
            allocator.take(block);
        }
    }

    public BlockService blocks() {
        return blocks;
    }

    /** Starts an attempt at a command. Only one may be open at a time. */
    public Transaction begin(Footprint footprint, long now) {
        return new Transaction(this, footprint, now);
    }

    /** Whether a key is past its time. */
    public boolean hasExpired(long now) {
        return databases.stream().anyMatch(database -> {
            int slot = database.soonestToExpire();
            return slot != Database.NO_SLOT && database.get(slot).expired(now);
        });
    }

    public Census census() {
        List<Integer> keys = new ArrayList<>(DATABASES);
        List<Integer> expiring = new ArrayList<>(DATABASES);
        for (int number = 0; number < DATABASES; number++) {
            keys.add(database(number).size());
            expiring.add(database(number).expiring());
        }
        return new Census(allocator.usedCount(), directoryBytes(), keys, expiring);
    }

    long directoryBytes() {
        long bytes = 0;
        for (Database database : databases) {
            bytes += database.bytes();
        }
        return bytes;
    }

    Database database(int number) {
        return databases.get(number + swaps.get(number));
    }

    void swap(int first, int second) {
        int firstTable = first + swaps.get(first);
        swaps.set(first, second + swaps.get(second) - first);
        swaps.set(second, firstTable - second);
    }

    /** The block kept for this key, or -1. */
    int reservedBlock(byte[] name) {
        return reservedBlocks.isEmpty() ? -1 : reservedBlocks.getOrDefault(ByteBuffer.wrap(name), -1);
    }
}
