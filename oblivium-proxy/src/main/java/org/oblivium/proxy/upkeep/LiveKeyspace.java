package org.oblivium.proxy.upkeep;

import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.proxy.state.Charter;
import org.oblivium.round.BlockService;
import org.oblivium.spi.Geometry;

/** The keyspace that a task works on. */
record LiveKeyspace(Upkeep.Site site, Keyspace keyspace, Charter charter) {
    BlockService blocks() {
        return keyspace.blocks();
    }

    Geometry geometry() {
        return keyspace.blocks().geometry();
    }
}
