package org.oblivium.proxy.audit.trace;

import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.ObjIntConsumer;
import org.oblivium.proxy.audit.workload.Kind;
import org.oblivium.spi.Access;
import org.oblivium.spi.Change;
import org.oblivium.spi.Round;
import org.oblivium.spi.Scheme;

/** Takes a scheme's place under the keyspace, to learn which blocks commands touch and how. */
final class PlainArray implements Scheme {
    private final Int2ObjectMap<byte[]> contents = new Int2ObjectOpenHashMap<>();
    private final Int2ObjectMap<Kind> changed = new Int2ObjectOpenHashMap<>();
    private final IntSet overwritten = new IntOpenHashSet();
    private final IntList round = new IntArrayList();
    private final byte[] zeros;
    private final IntPredicate inMemory;
    private final ObjIntConsumer<Kind> listener;

    /** A block that is {@code inMemory} before it has been fetched was written without being read. */
    PlainArray(int blockSize, IntPredicate inMemory, ObjIntConsumer<Kind> listener) {
        zeros = new byte[blockSize];
        this.inMemory = inMemory;
        this.listener = listener;
    }

    long heldBytes() {
        return (long) contents.size() * zeros.length;
    }

    @Override
    public void fetch(Round unused, List<Access> accesses) {
        for (Access access : accesses) {
            round.add(access.block());
            if (inMemory.test(access.block())) {
                overwritten.add(access.block());
            }
            access.serve(contents.getOrDefault(access.block(), zeros));
        }
    }

    @Override
    public void finish(Round unused, List<Change> changes) {
        for (Change change : changes) {
            contents.put(change.block(), change.contents());
            changed.put(change.block(), overwritten.contains(change.block()) ? Kind.WRITE : Kind.UPDATE);
        }
        round.intStream().forEach(block -> listener.accept(changed.getOrDefault(block, Kind.READ), block));
        round.clear();
        changed.clear();
        overwritten.clear();
    }
}
