package example;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.oblivium.spi.Access;
import org.oblivium.spi.Change;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.LongTable;
import org.oblivium.spi.ObjectId;
import org.oblivium.spi.Round;
import org.oblivium.spi.Scheme;
import org.oblivium.spi.Tables;

/** Reads and rewrites every block in every round, so the store learns only when rounds happen. */
final class LinearScan implements Scheme {
    private final Geometry geometry;

    /** Entry 0 is the version of every object. It is 0 until the first round has written them. */
    private final LongTable version;

    /** From a round's fetch to its finish. Only tables may carry anything further. */
    private final List<byte[]> blocks = new ArrayList<>();

    LinearScan(Geometry geometry, Tables tables) {
        this.geometry = geometry;
        version = tables.longs("version");
    }

    @Override
    public void fetch(Round round, List<Access> accesses) {
        blocks.clear();
        for (byte[] payload : round.read(objects())) {
            if (payload == null && version.get(0) > 0) {
                round.lose(blocks.size());
            }
            blocks.add(payload == null ? new byte[geometry.blockSize()] : payload);
        }
        accesses.forEach(access -> access.serve(blocks.get(access.block())));
    }

    @Override
    public void finish(Round round, List<Change> changes) {
        changes.forEach(change -> blocks.set(change.block(), change.contents()));
        version.set(0, round.number());
        List<ObjectId> objects = objects();
        for (int block = 0; block < blocks.size(); block++) {
            round.write(objects.get(block), blocks.get(block));
        }
    }

    private List<ObjectId> objects() {
        return IntStream.range(0, geometry.capacity())
                .mapToObj(block -> ObjectId.fixed(block, version.get(0)))
                .toList();
    }
}
