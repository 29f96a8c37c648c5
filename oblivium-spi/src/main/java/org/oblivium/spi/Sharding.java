package org.oblivium.spi;

/** Whether and how a scheme can be spread over several groups of proxies, each with the keys of some hash slots. */
public sealed interface Sharding {
    /** Shards with stores of their own would show which of them is busy, and with that something that the scheme hides. */
    record Refused(String reason) implements Sharding {}

    /** Each shard runs the whole scheme on a store of its own. That suits a scheme which shows which block is used. */
    record Independent() implements Sharding {}

    /**
     * The shards that have the keys are <i>front</i> shards, and have no store. In each round, one sends a request to the
     * <i>back</i> shards, through {@link Round#exchange}. A back shard is a scheme too: each of its accesses has a front
     * shard's number for its block and the request for its change, and is served with the reply, of any length. Every
     * request is served exactly once, through any crash of either side.
     */
    non-sealed interface Layered extends Sharding {
        /**
         * Its store is a {@link StoreNeed.Shards}, and its capacity {@link Shape#blocksPerShard}. The front shards run their rounds
         * in common epochs, and {@link Blueprint#maxAccesses} limits all rounds of an epoch together. A back shard waits for a
         * request from each of those rounds, so none should be empty.
         */
        Blueprint front(Geometry whole, Settings settings, Shape shape, int number);

        /** It takes its changes up front, and an access from each front shard. */
        Blueprint back(Geometry whole, Settings settings, Shape shape, int number);
    }

    /** The counts of shards. An independent scheme has no back shards. */
    record Shape(int front, int back) {
        public int blocksPerShard(Geometry whole) {
            return Math.max(Geometry.MIN_CAPACITY, (whole.capacity() + front - 1) / front);
        }
    }
}
