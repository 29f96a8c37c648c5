package org.oblivium.scheme.sqoram;

import java.util.List;
import java.util.Optional;
import org.oblivium.spi.Blueprint;
import org.oblivium.spi.Cost;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.Recommendation;
import org.oblivium.spi.SchemeProvider;
import org.oblivium.spi.SettingException;
import org.oblivium.spi.Settings;
import org.oblivium.spi.StoreNeed;

/** Registers {@code sqoram}. */
public final class SqOramProvider implements SchemeProvider {
    private static final String BUCKET_BLOCKS = "sqoram.bucket-blocks";
    private static final String ACCESS_TIME_MAP = "sqoram.access-time-map";
    private static final int DEFAULT_BUCKET_BLOCKS = 256;
    private static final int DEFAULT_BUCKET_BYTES = 1 << 20;
    private static final int MAX_BUCKET_BLOCKS = 1 << 16;
    private static final int MAX_ACCESSES = 2500;
    private static final int DEFAULT_ROUND_BYTES = 32 << 20;

    @Override
    public String name() {
        return "sqoram";
    }

    @Override
    public String leaks() {
        return "the number of writes, and every read that it can watch";
    }

    @Override
    public List<String> settingNames() {
        return List.of(BUCKET_BLOCKS, ACCESS_TIME_MAP);
    }

    @Override
    public Blueprint configure(Geometry geometry, Settings settings) {
        Parameters parameters = read(geometry, settings);
        Layout layout = parameters.layout();
        long flushes = Math.max(1, DEFAULT_ROUND_BYTES / layout.flushBytes());
        return new Blueprint(
                (int) Math.min(MAX_ACCESSES, flushes * parameters.writesPerFlush()),
                new StoreNeed.Slots(layout.payloadBytes, layout.slots(), true),
                context -> new SqOram(layout, parameters.map(), parameters.writesPerFlush(), context));
    }

    /** A merge reads about as many slots as it writes, and a flush is a merge at every level but the first. */
    @Override
    public Optional<Recommendation> recommendation() {
        return Optional.of(new Recommendation(
                Recommendation.Adversary.SNAPSHOTS,
                "SqORAM",
                false,
                List.of("Snapshots show no reads, so SqORAM pays only to hide writes. It needs a file: volume.")));
    }

    @Override
    public Optional<Cost> cost(Geometry geometry, Settings settings, Cost.Load load) {
        Parameters parameters = read(geometry, settings);
        Layout layout = parameters.layout();
        double written =
                load.writeShare() * (double) layout.flushBytes() / layout.payloadBytes / parameters.writesPerFlush();
        long merging =
                (2L * layout.lastLevel + 1) * layout.bucketBlocks * (layout.payloadBytes + Cost.HELD_BLOCK_OVERHEAD);
        return Optional.of(new Cost(
                1 + written * layout.lastLevel / (layout.lastLevel + 1),
                written,
                layout.slots(),
                (long) Long.BYTES * geometry.capacity() + merging));
    }

    private record Parameters(Layout layout, AccessTimeMap.Shape map, int writesPerFlush) {}

    private static Parameters read(Geometry geometry, Settings settings) {
        boolean inOram = settings.choice(ACCESS_TIME_MAP, "journal", List.of("journal", "oram"))
                .equals("oram");
        AccessTimeMap.Shape map = AccessTimeMap.Shape.of(geometry, inOram);
        int min = map.entriesPerWrite();
        int standard = Math.min(
                Math.min(DEFAULT_BUCKET_BLOCKS, DEFAULT_BUCKET_BYTES / geometry.blockSize()), geometry.capacity() / 8);
        int bucketBlocks = settings.integer(BUCKET_BLOCKS, Math.max(min, standard), min, MAX_BUCKET_BLOCKS);
        Layout layout = new Layout(map.addresses(), bucketBlocks, geometry.blockSize());
        if (layout.flushBytes() > StoreNeed.MAX_ROUND_BYTES / 2) {
            throw new SettingException(BUCKET_BLOCKS + " of " + bucketBlocks + " makes a flush write "
                    + layout.flushBytes() + " bytes, and at most " + StoreNeed.MAX_ROUND_BYTES / 2
                    + " are allowed; lower it or block-size");
        }
        return new Parameters(layout, map, bucketBlocks / min);
    }
}
