package org.oblivium.round;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.oblivium.spi.ObjectId;

/** Deals a scheme's partitions out to the servers in turn. */
record Placement(int partitions, int servers) {
    /**
     * The ids that belong to one server.
     *
     * @param positions where each stood in the whole list
     */
    record Share(List<ObjectId> ids, IntList positions) {}

    Placement {
        if (servers < 1 || servers > partitions || partitions > Short.MAX_VALUE) {
            throw new IllegalArgumentException(partitions + " partitions on " + servers + " servers");
        }
    }

    ObjectId check(ObjectId id) {
        Objects.checkIndex(id.partition(), partitions);
        return id;
    }

    Share share(List<ObjectId> all, int server) {
        Share share = new Share(new ArrayList<>(all.size()), new IntArrayList(all.size()));
        for (int i = 0; i < all.size(); i++) {
            if (check(all.get(i)).partition() % servers == server) {
                share.ids().add(all.get(i));
                share.positions().add(i);
            }
        }
        return share;
    }
}
