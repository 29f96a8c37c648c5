package org.oblivium.spi;

/**
 * Names one version of an object. The store sees only a label computed from it with a secret key, and an object
 * opens only under the id that it was written with. Give each (name, version) one plaintext for ever.
 *
 * @param partition the part of the store that holds the object; names must be unique across parts
 * @param version not negative
 * @param moves whether each version has a label of its own
 */
public record ObjectId(int partition, long name, long version, boolean moves) {
    public ObjectId {
        if (partition < 0 || version < 0) {
            throw new IllegalArgumentException("negative partition or version");
        }
    }

    /** An object that is overwritten in place: the store can tell that its versions belong together. */
    public static ObjectId fixed(long name, long version) {
        return new ObjectId(0, name, version, false);
    }

    /** An object whose versions the store cannot link. The scheme deletes the old ones. */
    public static ObjectId moving(long name, long version) {
        return new ObjectId(0, name, version, true);
    }

    /** The same object in another part of the store. */
    public ObjectId in(int part) {
        return new ObjectId(part, name, version, moves);
    }
}
