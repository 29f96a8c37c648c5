package org.oblivium.scheme.treebeard;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.scheme.treebeard.Letters.Reply;
import org.oblivium.scheme.treebeard.Letters.Request;
import org.oblivium.scheme.treebeard.Messages.Acknowledgement;
import org.oblivium.scheme.treebeard.Messages.Block;
import org.oblivium.scheme.treebeard.Messages.PathsRead;
import org.oblivium.scheme.treebeard.Messages.ReadPath;
import org.oblivium.spi.Access;
import org.oblivium.spi.Change;
import org.oblivium.spi.Gauge;
import org.oblivium.spi.Round;
import org.oblivium.spi.Scheme;
import org.oblivium.spi.SchemeContext;
import org.oblivium.spi.Sharding;

/**
 * The stash layer for one shard's blocks. Each access reads a path, and moves its block to a random path of any tree of
 * any ORAM shard, so the ORAM shards' loads say nothing of which stash shard is busy.
 *
 * <p>A round's request to an ORAM shard also offers it the stashed blocks of its trees, and its reply acknowledges them.
 * The paper keeps a counter for each offered block, so as not to drop one that was used before the acknowledgement came.
 * Here the round's accesses are known when the offer is made: a block that they use is not offered, and stays.
 */
final class StashShard implements Scheme {
    private final StashLayer stash;
    private final int blockSize;
    private final Sharding.Shape shape;
    private final int number;
    private final int pathsPerShard;
    private final Gauge stashBlocks;
    private final BitSet overfull = new BitSet();
    private List<Integer> acknowledged = List.of();

    StashShard(Forest all, int blockSize, Sharding.Shape shape, int number, SchemeContext context) {
        this.blockSize = blockSize;
        this.shape = shape;
        this.number = number;
        pathsPerShard = all.paths() / shape.back();
        stash = new StashLayer(all, blockSize, context.tables());
        stashBlocks = Treebeard.stashGauge(context);
    }

    @Override
    public void fetch(Round round, List<Access> accesses) {
        Router router = new Router(accesses);
        List<ReadPath> reads = stash.request(router.forward(), round.random());
        List<Block> offered = stash.unrequested().blocks();
        List<Request> requests = Stream.generate(() -> new Request(new ArrayList<>(), new ArrayList<>()))
                .limit(shape.back())
                .toList();
        for (ReadPath read : reads) {
            int block = read.block() == ReadPath.FAKE ? ReadPath.FAKE : global(read.block());
            requests.get(read.path() / pathsPerShard).reads().add(new ReadPath(read.path() % pathsPerShard, block));
        }
        for (Block block : offered) {
            requests.get(block.path() / pathsPerShard)
                    .offered()
                    .add(new Block(global(block.number()), block.path() % pathsPerShard, block.contents()));
        }
        List<byte[]> replies = round.exchange(
                requests.stream().map(request -> request.encode(blockSize)).toList());
        acknowledged = offered.stream().map(Block::number).toList();

        Map<Integer, byte[]> found = new HashMap<>();
        for (int shard = 0; shard < replies.size(); shard++) {
            Reply reply = Reply.decode(replies.get(shard), blockSize);
            overfull.set(shard, reply.overfull());
            reply.found().forEach(block -> found.put(block.number() / shape.front(), block.contents()));
        }
        List<Block> blocks = new ArrayList<>();
        for (ReadPath read : reads) {
            if (read.block() != ReadPath.FAKE) {
                byte[] contents = found.get(read.block());
                if (contents == null) {
                    round.lose(read.block());
                }
                blocks.add(new Block(read.block(), read.path(), contents == null ? new byte[blockSize] : contents));
            }
        }
        router.answer(stash.receive(new PathsRead(blocks, new BitSet())));
    }

    @Override
    public void finish(Round round, List<Change> changes) {
        stash.apply(changes);
        stash.release(new Acknowledgement(acknowledged));
        stashBlocks.set(stash.size());
    }

    @Override
    public @Nullable String alarm() {
        return overfull.isEmpty()
                ? null
                : "ORAM shard " + overfull.nextSetBit(0) + " holds more blocks than " + TreebeardParameters.STASH_LIMIT
                        + " allows";
    }

    private int global(int block) {
        return block * shape.front() + number;
    }
}
