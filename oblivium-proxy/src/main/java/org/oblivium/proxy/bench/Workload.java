package org.oblivium.proxy.bench;

import java.time.Duration;
import org.oblivium.spi.SettingException;

/**
 * What the clients do: {@code GET} and {@code SET} on keys that all exist.
 *
 * @param depth the most requests that one client has unanswered
 * @param rate requests a second, or 0 for as many as the server answers
 */
public record Workload(
        int records,
        int valueBytes,
        int clients,
        int depth,
        double readShare,
        boolean zipf,
        int rate,
        Duration warmUp,
        Duration duration) {
    private static final long MAX_BYTES_IN_FLIGHT = 256 << 20;
    private static final int LOADING_CLIENTS = 16;
    private static final int LOADING_BYTES_PER_CLIENT = 64 << 10;

    public Workload {
        if ((long) clients * depth * (valueBytes + Requests.MAX_FRAMING_BYTES) > MAX_BYTES_IN_FLIGHT) {
            throw new SettingException("--clients times --pipeline requests of --value-size must fit 256 MiB");
        }
    }

    /** The workload that writes the records at the start. It is the same whatever is measured afterwards. */
    Workload loading() {
        int together = Math.max(1, LOADING_BYTES_PER_CLIENT / Math.max(1024, valueBytes));
        return new Workload(records, valueBytes, LOADING_CLIENTS, together, 0, false, 0, warmUp, duration);
    }
}
