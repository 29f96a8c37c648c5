package org.oblivium.scheme.treebeard;

/**
 * The numbering of paths and buckets in a row of equal binary trees.
 *
 * <p>Paths count through the leaves of each tree in turn. Within a tree the root is bucket 1 and the children of b are
 * 2b and 2b + 1, so a child's number is always above its parent's. The tree's own number makes up the high bits.
 *
 * @param levels the buckets on a path
 * @param topLevels how many of those, from the root down, are kept at the proxy
 */
record Forest(int trees, int levels, int topLevels) {
    /** The parent of a root. */
    static final int NONE = -1;

    int leaves() {
        return 1 << (levels - 1);
    }

    int paths() {
        return trees * leaves();
    }

    /** One more than the highest bucket number. */
    int bucketLimit() {
        return trees << levels;
    }

    int treeOfPath(int path) {
        return path >> (levels - 1);
    }

    int treeOfBucket(int bucket) {
        return bucket >> levels;
    }

    int leafBucket(int path) {
        return (treeOfPath(path) << levels) | leaves() | (path & (leaves() - 1));
    }

    int parent(int bucket) {
        int node = node(bucket);
        return node == 1 ? NONE : bucket - node + node / 2;
    }

    /** Whether the number is that of a bucket in the store. */
    boolean isStored(int bucket) {
        return node(bucket) >= 1 << topLevels;
    }

    /** The path of eviction number {@code count}: the trees take turns, each in reverse-lexicographic order. */
    int evictionPath(long count) {
        int leaf = Integer.reverse((int) (count / trees)) >>> (Integer.SIZE - (levels - 1));
        return (int) (count % trees) * leaves() + leaf;
    }

    private int node(int bucket) {
        return bucket & ((1 << levels) - 1);
    }
}
