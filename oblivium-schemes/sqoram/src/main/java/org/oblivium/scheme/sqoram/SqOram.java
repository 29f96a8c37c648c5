package org.oblivium.scheme.sqoram;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.Access;
import org.oblivium.spi.Change;
import org.oblivium.spi.Gauge;
import org.oblivium.spi.IntTable;
import org.oblivium.spi.Round;
import org.oblivium.spi.Scheme;
import org.oblivium.spi.SchemeContext;

/**
 * SqORAM, a write-only ORAM that keeps neighbouring blocks together. Someone who compares snapshots of the volume sees
 * the same slots change, in the same order, whatever was written. They still learn how many writes there were. Reads
 * change nothing and go straight to their block, so anyone who can watch them learns which blocks they name.
 *
 * <p>The queue is flushed after a fixed count of writes, not when it is full: a block that is written twice takes one
 * place in it, and flushing later for that would show the repeat.
 */
final class SqOram implements Scheme {
    private final Levels levels;
    private final AccessTimeMap accessTimes;
    private final int writesPerFlush;
    private final IntTable writesSinceFlush;
    private final byte[] zeros;
    private final Gauge flushes;

    SqOram(Layout layout, AccessTimeMap.Shape map, int writesPerFlush, SchemeContext context) {
        this.writesPerFlush = writesPerFlush;
        levels = new Levels(layout, context.tables());
        accessTimes = new AccessTimeMap(map, levels, context.tables());
        writesSinceFlush = context.tables().ints("writes-since-flush");
        zeros = new byte[layout.blockSize];
        context.gauge("sqoram_levels", "Levels, with the last").set(layout.lastLevel + 1);
        context.gauge("sqoram_writes_per_flush", "Block writes from one flush to the next")
                .set(writesPerFlush);
        flushes = context.gauge("sqoram_flushes", "Flushes of the write queue");
        flushes.set((double) levels.flushes());
    }

    @Override
    public void fetch(Round round, List<Access> accesses) {
        int[] blocks = accesses.stream().mapToInt(Access::block).toArray();
        long[] times = Arrays.stream(blocks)
                .mapToLong(block -> accessTimes.get(round, block))
                .toArray();
        List<byte @Nullable []> contents = levels.read(round, blocks, times);
        for (int i = 0; i < blocks.length; i++) {
            if (contents.get(i) == null) {
                round.lose(blocks[i]);
            }
            accesses.get(i).serve(Objects.requireNonNullElse(contents.get(i), zeros));
        }
    }

    @Override
    public void finish(Round round, List<Change> changes) {
        for (Change change : changes) {
            accessTimes.set(round, change.block(), levels.write(change.block(), change.contents()));
            countWrite(round);
        }
        for (int repeats = round.writeCount() - changes.size(); repeats > 0; repeats--) {
            countWrite(round);
        }
        levels.finish(round);
    }

    private void countWrite(Round round) {
        int writes = (writesSinceFlush.get(0) + 1) % writesPerFlush;
        writesSinceFlush.set(0, writes);
        if (writes == 0) {
            levels.flush(round);
            flushes.set((double) levels.flushes());
        }
    }
}
