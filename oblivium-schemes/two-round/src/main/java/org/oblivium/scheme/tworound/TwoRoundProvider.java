package org.oblivium.scheme.tworound;

import java.util.List;
import java.util.Optional;
import org.oblivium.spi.Blueprint;
import org.oblivium.spi.Cost;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.Recommendation;
import org.oblivium.spi.SchemeProvider;
import org.oblivium.spi.Settings;
import org.oblivium.spi.Sharding;
import org.oblivium.spi.StoreNeed;

/** Registers {@code two-round}. It has no settings. */
public final class TwoRoundProvider implements SchemeProvider {
    private static final int MAX_ACCESSES = 2500;
    private static final int ROUND_BYTES = 32 << 20;

    @Override
    public String name() {
        return "two-round";
    }

    @Override
    public String leaks() {
        return "which block each access names";
    }

    @Override
    public List<String> settingNames() {
        return List.of();
    }

    @Override
    public Blueprint configure(Geometry geometry, Settings settings) {
        return new Blueprint(
                Math.min(MAX_ACCESSES, ROUND_BYTES / geometry.blockSize()),
                new StoreNeed.Labelled(geometry.blockSize()),
                context -> new TwoRound(geometry, context.tables()));
    }

    @Override
    public Optional<Recommendation> recommendation() {
        return Optional.of(
                new Recommendation(Recommendation.Adversary.READ_OR_WRITE, "The two-round scheme", false, List.of()));
    }

    @Override
    public Optional<Cost> cost(Geometry geometry, Settings settings, Cost.Load load) {
        return Optional.of(new Cost(1, 1, geometry.capacity(), (long) Long.BYTES * geometry.capacity()));
    }

    @Override
    public Sharding sharding() {
        return new Sharding.Independent();
    }
}
