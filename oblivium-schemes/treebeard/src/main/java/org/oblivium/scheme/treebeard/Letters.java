package org.oblivium.scheme.treebeard;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.oblivium.scheme.treebeard.Messages.Block;
import org.oblivium.scheme.treebeard.Messages.ReadPath;

/** What a stash shard and an ORAM shard send each other in one round. Blocks and paths have the ORAM shard's numbers. */
final class Letters {
    private Letters() {}

    /** The paths to read, and the stashed blocks that belong in the ORAM shard's trees. */
    record Request(List<ReadPath> reads, List<Block> offered) {
        static Request decode(byte[] bytes, int blockSize) {
            ByteBuffer in = ByteBuffer.wrap(bytes);
            List<ReadPath> reads = new ArrayList<>();
            for (int left = in.getInt(); left > 0; left--) {
                reads.add(new ReadPath(in.getInt(), in.getInt()));
            }
            return new Request(reads, blocks(in, blockSize));
        }

        /** It is never empty, and so is always sent: the ORAM shard waits for every request of an epoch. */
        byte[] encode(int blockSize) {
            ByteBuffer out = ByteBuffer.allocate(Integer.BYTES + reads.size() * Long.BYTES + bytes(offered, blockSize));
            out.putInt(reads.size());
            reads.forEach(read -> out.putInt(read.path()).putInt(read.block()));
            put(offered, out);
            return out.array();
        }
    }

    /**
     * The blocks that were asked for and are intact. It acknowledges all that were offered.
     *
     * @param overfull whether more blocks wait for eviction than should
     */
    record Reply(boolean overfull, List<Block> found) {
        static Reply decode(byte[] bytes, int blockSize) {
            ByteBuffer in = ByteBuffer.wrap(bytes);
            return new Reply(in.get() != 0, blocks(in, blockSize));
        }

        byte[] encode(int blockSize) {
            ByteBuffer out = ByteBuffer.allocate(1 + bytes(found, blockSize));
            put(found, out.put((byte) (overfull ? 1 : 0)));
            return out.array();
        }
    }

    private static int bytes(List<Block> blocks, int blockSize) {
        return blocks.size() * (Long.BYTES + blockSize);
    }

    private static void put(List<Block> blocks, ByteBuffer out) {
        blocks.forEach(block -> out.putInt(block.number()).putInt(block.path()).put(block.contents()));
    }

    private static List<Block> blocks(ByteBuffer in, int blockSize) {
        List<Block> blocks = new ArrayList<>();
        while (in.hasRemaining()) {
            Block block = new Block(in.getInt(), in.getInt(), new byte[blockSize]);
            in.get(block.contents());
            blocks.add(block);
        }
        return blocks;
    }
}
