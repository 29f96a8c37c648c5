package org.oblivium.round;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that decides a round's reads. It is committed first, so that a round that is run again repeats itself.
 *
 * @param changes for each block, the bytes that are sent up front, or null
 */
record Intent(byte[] seed, int[] blocks, List<byte @Nullable []> changes) {
    static Intent of(byte[] seed, List<Request> requests) {
        int[] blocks = new int[requests.size()];
        List<byte @Nullable []> changes = new ArrayList<>(blocks.length);
        for (int i = 0; i < blocks.length; i++) {
            blocks[i] = requests.get(i).block();
            changes.add(requests.get(i).change);
        }
        return new Intent(seed, blocks, changes);
    }
}
