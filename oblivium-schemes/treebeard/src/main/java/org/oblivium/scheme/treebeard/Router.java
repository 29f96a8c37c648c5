package org.oblivium.scheme.treebeard;

import java.util.List;
import org.oblivium.scheme.treebeard.Messages.Epoch;
import org.oblivium.scheme.treebeard.Messages.Replies;
import org.oblivium.spi.Access;

/** The router's part in one epoch, which is a round: it batches the requests, and answers them all together. */
record Router(List<Access> accesses) {
    Epoch forward() {
        return new Epoch(accesses.stream().mapToInt(Access::block).toArray());
    }

    void answer(Replies replies) {
        for (int i = 0; i < accesses.size(); i++) {
            accesses.get(i).serve(replies.contents().get(i));
        }
    }
}
