package org.oblivium.scheme.treebeard;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.oblivium.scheme.treebeard.Letters.Reply;
import org.oblivium.scheme.treebeard.Letters.Request;
import org.oblivium.scheme.treebeard.Messages.Block;
import org.oblivium.scheme.treebeard.Messages.Offer;
import org.oblivium.scheme.treebeard.Messages.PathsRead;
import org.oblivium.scheme.treebeard.Messages.ReadPath;
import org.oblivium.spi.Access;
import org.oblivium.spi.BytesTable;
import org.oblivium.spi.Change;
import org.oblivium.spi.Gauge;
import org.oblivium.spi.IntTable;
import org.oblivium.spi.Round;
import org.oblivium.spi.Scheme;
import org.oblivium.spi.SchemeContext;

/**
 * The ORAM layer for one shard's trees. A round merges the requests of all stash shards into one multi-path read, and
 * evicts from the blocks that it has gathered from all of them. Neither the slots nor their order show a request's source.
 *
 * <p>A gathered block stays here, journaled, until an eviction has room for it, where the paper would refuse it and ask
 * again. So no eviction waits for a stash shard, and an idle one's blocks compete on equal terms.
 */
final class OramShard implements Scheme {
    private final TreebeardParameters parameters;
    private final int blockSize;
    private final OramLayer oram;
    private final BytesTable contents;
    private final IntTable paths;

    /** The blocks whose slot was found missing or forged in an eviction, until they are asked for. */
    private final IntTable lost;

    private final SortedMap<Integer, Block> gathered = new TreeMap<>();
    private final List<Block> arrived = new ArrayList<>();
    private final Gauge gatheredBlocks;
    private BitSet evicting = new BitSet();

    OramShard(TreebeardParameters parameters, int blockSize, SchemeContext context) {
        this.parameters = parameters;
        this.blockSize = blockSize;
        oram = new OramLayer(parameters, blockSize, context.tables());
        contents = context.tables().bytes("gathered");
        paths = context.tables().ints("gathered-paths");
        lost = context.tables().ints("lost");
        gatheredBlocks = Treebeard.stashGauge(context);
        Treebeard.publishLimit(context, parameters);
        for (int block = contents.nextKey(0); block >= 0; block = contents.nextKey(block + 1)) {
            gathered.put(block, new Block(block, paths.get(block), requireNonNull(contents.get(block))));
        }
    }

    @Override
    public double format(Round round) {
        return oram.format(round);
    }

    @Override
    public void fetch(Round round, List<Access> accesses) {
        boolean overfull = gathered.size() > parameters.stashLimit();
        List<Request> requests = accesses.stream()
                .map(access -> Request.decode(requireNonNull(access.change()), blockSize))
                .toList();
        Map<Integer, Block> found = new HashMap<>();
        List<ReadPath> reads = new ArrayList<>();
        for (Request request : requests) {
            arrived.addAll(request.offered());
            request.offered().forEach(block -> gathered.put(block.number(), block));
            for (ReadPath read : request.reads()) {
                // A gathered block's path has never been shown, so reading it in vain is as good as any fake.
                Block waiting = release(read.block());
                if (waiting != null) {
                    found.put(read.block(), waiting);
                }
                reads.add(waiting == null ? read : new ReadPath(read.path(), ReadPath.FAKE));
            }
        }
        PathsRead read = reads.isEmpty()
                ? new PathsRead(List.of(), new BitSet())
                : oram.read(reads, round, block -> lost.set(block, 1));
        read.blocks().forEach(block -> found.put(block.number(), block));
        evicting = read.evicting();
        for (int i = 0; i < accesses.size(); i++) {
            List<Block> intact = new ArrayList<>();
            for (ReadPath asked : requests.get(i).reads()) {
                Block block = found.get(asked.block());
                if (block != null && lost.get(block.number()) == 0) {
                    intact.add(block);
                } else if (block != null) {
                    lost.set(block.number(), 0);
                }
            }
            accesses.get(i).serve(new Reply(overfull, intact).encode(blockSize));
        }
    }

    @Override
    public void finish(Round round, List<Change> changes) {
        if (!evicting.isEmpty()) {
            List<Block> offered = gathered.values().stream()
                    .filter(block -> evicting.get(parameters.forest().treeOfPath(block.path())))
                    .toList();
            oram.evict(new Offer(offered), round).blocks().forEach(this::release);
        }
        for (Block block : arrived) {
            if (gathered.containsKey(block.number())) {
                contents.put(block.number(), block.contents());
                paths.set(block.number(), block.path());
            }
        }
        arrived.clear();
        gatheredBlocks.set(gathered.size());
    }

    private @Nullable Block release(int number) {
        Block block = gathered.remove(number);
        if (block != null) {
            contents.remove(number);
        }
        return block;
    }
}
