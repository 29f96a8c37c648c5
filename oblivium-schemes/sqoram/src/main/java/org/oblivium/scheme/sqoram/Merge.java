package org.oblivium.scheme.sqoram;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.IntTable;
import org.oblivium.spi.Round;

/** The merge of a level's merge buffer into one run of the level below, which goes on over many flushes. */
final class Merge {
    final Run target;

    private final Layout layout;
    private final Volume volume;
    private final IntTable cursors;
    private final Source older;
    private final Source newer;

    /** Takes up from the journaled cursors, unless {@code fresh}. */
    Merge(Run target, boolean fresh, Layout layout, Volume volume, IntTable cursors) {
        this.target = target;
        this.layout = layout;
        this.volume = volume;
        this.cursors = cursors;
        older = new Source(target.source(0), fresh);
        newer = new Source(target.source(1), fresh);
    }

    /** Takes the entry with the least address, if that is below {@code limit}. Of two with one address, the newer. */
    @Nullable
    Entry next(Round round, int limit) {
        int olderAddress = older.peek(round);
        int newerAddress = newer.peek(round);
        int least = Math.min(olderAddress, newerAddress);
        if (least >= limit) {
            return null;
        }
        Entry entry = olderAddress == least ? older.take() : null;
        return newerAddress == least ? newer.take() : entry;
    }

    void saveCursors() {
        cursors.set(older.cursorKey(), older.position);
        cursors.set(newer.cursorKey(), newer.position);
    }

    /** One generation, read a bucket at a time: the paper's queue and counter. */
    private final class Source {
        private final Run run;
        private List<byte @Nullable []> loaded = List.of();
        private int loadedFrom;
        private int position;

        Source(Run run, boolean fresh) {
            this.run = run;
            position = fresh ? 0 : cursors.get(cursorKey());
        }

        int cursorKey() {
            return 2 * run.level() + run.generation();
        }

        /** The next address, passing over damaged slots. Once it is a fake block's, it stays so. */
        int peek(Round round) {
            for (; position < layout.positions(run); position++) {
                if (position >= loadedFrom + loaded.size()) {
                    int end = (position / layout.bucketBlocks + 1) * layout.bucketBlocks;
                    loadedFrom = position;
                    loaded = volume.read(
                            round,
                            IntStream.range(position, end)
                                    .mapToObj(at -> layout.entry(run, at))
                                    .toList());
                }
                byte[] payload = loaded.get(position - loadedFrom);
                if (payload != null) {
                    return Entry.addressAt(payload, 0);
                }
            }
            return Entry.FAKE;
        }

        Entry take() {
            return new Entry(requireNonNull(loaded.get(position++ - loadedFrom)));
        }
    }
}
