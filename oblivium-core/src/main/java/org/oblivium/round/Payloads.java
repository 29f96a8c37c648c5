package org.oblivium.round;

import java.util.AbstractList;
import java.util.List;
import java.util.RandomAccess;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.ObjectId;

/** What a read returned. An object is opened only when it is asked for, so dummies cost no decryption. */
final class Payloads extends AbstractList<byte @Nullable []> implements RandomAccess {
    private final ObjectCodec codec;
    private final List<ObjectId> ids;
    private final byte[] @Nullable [] contents;

    /** For an object that is still sealed, the labels of the read that it came in, and its place among them. */
    private final ObjectCodec.@Nullable Labels[] sealedIn;

    private final int[] places;

    Payloads(ObjectCodec codec, List<ObjectId> ids) {
        this.codec = codec;
        this.ids = List.copyOf(ids);
        contents = new byte[ids.size()][];
        sealedIn = new ObjectCodec.Labels[ids.size()];
        places = new int[ids.size()];
    }

    void putOpen(int position, byte[] payload) {
        contents[position] = payload;
    }

    void putSealed(int position, ObjectCodec.Labels labels, int place, byte @Nullable [] object) {
        contents[position] = object;
        sealedIn[position] = labels;
        places[position] = place;
    }

    @Override
    public byte @Nullable [] get(int position) {
        ObjectCodec.Labels labels = sealedIn[position];
        if (labels != null) {
            contents[position] = codec.open(labels, places[position], ids.get(position), contents[position]);
            sealedIn[position] = null;
        }
        return contents[position];
    }

    @Override
    public int size() {
        return contents.length;
    }
}
