package org.oblivium.proxy.advise;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.oblivium.spi.Blueprint;
import org.oblivium.spi.Cost;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.Recommendation;
import org.oblivium.spi.Recommendation.Adversary;
import org.oblivium.spi.SchemeProvider;
import org.oblivium.spi.SettingException;
import org.oblivium.spi.Settings;
import org.oblivium.spi.StoreNeed;
import org.oblivium.spi.Tuning;

/** A scheme that the proxy has never heard of is picked, tuned and ruled out through the SPI alone. */
class SelectionTest {
    private static final Needs NEEDS = new Needs(Data.of(1 << 20, 32), Threat.INSIDER, 16, 1, 1000, 7);

    @Test
    void theCheapestSchemeForTheAdversaryIsPickedWithItsOwnSettings() {
        Advice advice = new Selection(
                        NEEDS,
                        List.of(
                                new Offer("dear", Adversary.INSIDER, 5),
                                new Offer("cheap", Adversary.INSIDER, 3),
                                new Offer("weak", Adversary.WATCHER, 1)))
                .best();
        assertThat(advice.reasons()).containsExactly("cheap was picked", "cheap was tuned");
        assertThat(advice.settingsFile()).contains("\nscheme cheap\n", "\ncheap.overhead 7.0\n");
    }

    @Test
    void aSchemeThatRefusesIsNamedWithItsReason() {
        Offer greedy = new Offer("greedy", Adversary.INSIDER, 8);
        assertThat(new Selection(NEEDS, List.of(greedy, new Offer("other", Adversary.INSIDER, 5)))
                        .best()
                        .reasons())
                .startsWith("greedy is ruled out: it needs 8 objects.", "other was picked");
        assertThatThrownBy(() -> new Selection(NEEDS, List.of(greedy)).best()).hasMessage("it needs 8 objects");
        assertThatThrownBy(() -> new Selection(NEEDS, List.of()).best())
                .hasMessage("no installed scheme holds against --threat insider");
    }

    private record Offer(String name, Adversary adversary, int objects) implements SchemeProvider {
        @Override
        public String leaks() {
            return "nothing";
        }

        @Override
        public List<String> settingNames() {
            return List.of(name + ".overhead");
        }

        @Override
        public Blueprint configure(Geometry geometry, Settings settings) {
            return new Blueprint(16, new StoreNeed.Labelled(geometry.blockSize()), context -> {
                throw new AssertionError("advice needs no running scheme");
            });
        }

        @Override
        public Optional<Cost> cost(Geometry geometry, Settings settings, Cost.Load load) {
            return Optional.of(new Cost(objects, objects, geometry.capacity(), 0));
        }

        @Override
        public Optional<Recommendation> recommendation() {
            return Optional.of(new Recommendation(adversary, name, false, List.of(name + " was picked")));
        }

        @Override
        public Tuning tune(Geometry geometry, double maxOverhead) {
            if (objects > maxOverhead) {
                throw new SettingException("it needs " + objects + " objects");
            }
            return new Tuning(Map.of(name + ".overhead", Double.toString(maxOverhead)), List.of(name + " was tuned"));
        }
    }
}
