package org.oblivium.round;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.crypto.Keystream;
import org.oblivium.journal.State;
import org.oblivium.spi.Blueprint;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.StoreNeed;

class RoundGateTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 16})
    void aShardsRoundIsPaddedByTheEpochAndNotByItsOwnShare(int share) {
        Blueprint blueprint = new Blueprint(100, new StoreNeed.Labelled(16, 1, 1), context -> null);
        BlockPool pool = new BlockPool(new Geometry(64, 16), blueprint, new State().front(), () -> {});
        RoundGate gate = pool.gate(() -> {}, new Keystream(new byte[Keystream.SEED_BYTES]));
        gate.grant(share, 16);
        Cut cut = pool.cut(false);
        assertThat(cut.next()).hasSize(share);
        assertThat(cut.nextSize()).isEqualTo(16);
    }
}
