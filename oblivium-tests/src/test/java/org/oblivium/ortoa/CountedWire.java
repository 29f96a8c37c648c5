package org.oblivium.ortoa;

import java.io.IOException;
import java.time.Duration;
import org.oblivium.proxy.bench.DelayingRelay;

/** A relay to a store that counts what passes. */
final class CountedWire implements AutoCloseable {
    private final DelayingRelay relay;
    private Traffic traffic = new Traffic();

    /** Counts of each byte value in each direction, and how often the proxy spoke again after hearing a reply. */
    static final class Traffic {
        final long[] sent = new long[256];
        final long[] returned = new long[256];
        int roundTrips;
        private boolean asking;
    }

    CountedWire(int storePort) throws IOException {
        relay = new DelayingRelay(0, storePort, this::count);
    }

    String uri() {
        return "redis://127.0.0.1:" + relay.port();
    }

    void setRoundTrip(Duration roundTrip) {
        relay.setRoundTrip(roundTrip);
    }

    /** What has passed since the last call. */
    synchronized Traffic take() {
        Traffic taken = traffic;
        traffic = new Traffic();
        return taken;
    }

    private synchronized void count(int connection, boolean towardsStore, byte[] bytes) {
        traffic.roundTrips += towardsStore && !traffic.asking ? 1 : 0;
        traffic.asking = towardsStore;
        long[] counts = towardsStore ? traffic.sent : traffic.returned;
        for (byte value : bytes) {
            counts[value & 0xff]++;
        }
    }

    @Override
    public void close() throws IOException {
        relay.close();
    }
}
