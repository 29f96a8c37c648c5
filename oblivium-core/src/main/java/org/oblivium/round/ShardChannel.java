package org.oblivium.round;

import io.micrometer.core.instrument.Timer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.oblivium.store.BackShard;
import org.oblivium.store.StoreException;

/**
 * The channel from a front shard to the back shards of a layered scheme, such as Treebeard's ORAM shards. A round's
 * requests go out together, and each is repeated until it is answered. A back shard commits its reply, so nothing is
 * left to send after this shard's commit.
 */
final class ShardChannel implements Channel {
    private final List<BackShard> shards;
    private final StoreWatch watch;
    private final RoundMeters meters;

    ShardChannel(Assembly parts) {
        shards = parts.stores().stream().map(BackShard.class::cast).toList();
        watch = parts.watch();
        meters = parts.meters();
    }

    /** A back shard checks with each request that it comes from the state that it knows. */
    @Override
    public void inspect() {}

    /** Waits until all the back shards serve. */
    @Override
    public void claim() {
        send(BackShard.GREETING, Collections.nCopies(shards.size(), new byte[1]));
    }

    @Override
    public OpenRound open(OpenRound.Start start) {
        return new OpenRound(start) {
            @Override
            public List<byte[]> exchange(List<byte[]> requests) {
                return onTime(0, () -> send(number(), requests));
            }

            @Override
            Delivery close() {
                return Delivery.NONE;
            }
        };
    }

    @Override
    public void settle() {}

    /** An empty request is not sent, and has an empty reply. */
    private List<byte[]> send(long round, List<byte[]> requests) {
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
}
