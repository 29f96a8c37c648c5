package org.oblivium.scheme.tworound;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.Access;
import org.oblivium.spi.Change;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.LongTable;
import org.oblivium.spi.ObjectId;
import org.oblivium.spi.Round;
import org.oblivium.spi.Scheme;
import org.oblivium.spi.Tables;

/**
 * Hides reads from writes the plain way: every access reads its object and writes it back sealed afresh. As in the
 * ORTOA paper's baseline, the reply waits until the store has acknowledged the write. The store still learns which
 * block each access names.
 */
final class TwoRound implements Scheme {
    /** For each block, the round that wrote its object, or 0 if it has none. */
    private final LongTable versions;

    private final byte[] zeros;
    private final Map<Integer, byte[]> contents = new HashMap<>();
    private List<Integer> blocks = List.of();

    TwoRound(Geometry geometry, Tables tables) {
        versions = tables.longs("versions");
        zeros = new byte[geometry.blockSize()];
    }

    @Override
    public void fetch(Round round, List<Access> accesses) {
        blocks = accesses.stream().map(Access::block).toList();
        List<byte @Nullable []> payloads =
                round.read(blocks.stream().map(this::object).toList());
        for (int i = 0; i < accesses.size(); i++) {
            int block = blocks.get(i);
            if (payloads.get(i) == null && versions.get(block) > 0) {
                round.lose(block);
            }
            byte[] payload = Objects.requireNonNullElse(payloads.get(i), zeros);
            contents.put(block, payload);
            accesses.get(i).serve(payload);
        }
    }

    @Override
    public void finish(Round round, List<Change> changes) {
        changes.forEach(change -> contents.put(change.block(), change.contents()));
        for (int block : blocks) {
            versions.set(block, round.number());
            round.write(object(block), requireNonNull(contents.get(block)));
        }
        contents.clear();
        round.awaitWrites();
    }

    private ObjectId object(int block) {
        return ObjectId.fixed(block, versions.get(block));
    }
}
