package org.oblivium.proxy.node;

import org.oblivium.io.Packer;
import org.oblivium.io.Unpacker;

/**
 * What an {@link EpochCoordinator} and an {@link EpochMember} say to each other.
 *
 * @param epoch the number of the poll, in a poll and in the count that answers it
 * @param accesses in a grant, those of the round; from a stash shard, those that wait
 * @param limit from a stash shard, the most accesses that one epoch may have; in a grant, those that this epoch has
 * @param shards a bit for each stash shard: in a grant, all that take part; from a stash shard, its own
 */
record EpochMessage(Kind kind, long epoch, int accesses, int limit, long shards) {
    /** The name of the coordinator's service, which ends with the version of this format. */
    static final String SERVICE = "epochs/1";

    /** The kinds of message. Their ordinals are sent, so their order must not change. */
    enum Kind {
        /** A stash shard has connected, or now has accesses waiting. */
        READY,
        /** The coordinator asks how many accesses wait. */
        POLL,
        /** A stash shard answers a poll. */
        COUNT,
        /** The coordinator starts a stash shard's round. */
        GRANT,
        /** A stash shard has committed the round that it was granted. */
        DONE
    }

    static EpochMessage decode(byte[] bytes) {
        Unpacker in = new Unpacker(bytes);
        return new EpochMessage(in.constant(Kind.values()), in.number(), in.integer(), in.integer(), in.number());
    }

    byte[] encode() {
        return new Packer()
                .constant(kind)
                .number(epoch)
                .number(accesses)
                .number(limit)
                .number(shards)
                .toBytes();
    }
}
