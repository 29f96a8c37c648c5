package org.oblivium.round;

import io.micrometer.core.instrument.Timer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.oblivium.store.BackShard;
import org.oblivium.store.StoreException;

/** A front shard's exchanges with all back shards. They go out together, and each is repeated until it is answered. */
record BackShards(List<BackShard> shards, StoreWatch watch, RoundMeters meters) {
    /** An empty request is not sent, and has an empty reply. */
    List<byte[]> exchange(long round, List<byte[]> requests) {
        Timer.Sample sample = Timer.start();
        List<BackShard.Pending> sent = new ArrayList<>();
        for (int i = 0; i < shards.size(); i++) {
            byte[] request = requests.get(i);
            sent.add(request.length == 0 ? () -> request : shards.get(i).send(round, request));
        }
        watch.waiting();
        List<byte[]> replies = new ArrayList<>();
        while (replies.size() < shards.size()) {
            int i = replies.size();
            try {
                replies.add(sent.get(i).await());
            } catch (StoreException e) {
                meters.storeFailures.increment();
                watch.failed(e);
                sent.set(i, shards.get(i).send(round, requests.get(i)));
            }
        }
        watch.answered();
        sample.stop(meters.storeWaits);
        return replies;
    }

    /** Waits until all of them serve. */
    void greet() {
        exchange(BackShard.GREETING, Collections.nCopies(shards.size(), new byte[1]));
    }
}
