package org.oblivium.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** Measures a server with {@code redis-benchmark}, on as many SETs as GETs of uniformly random keys. */
public record RedisBenchmark(int keys, int valueBytes, int clients, int depth) {
    private static final int PROBE_REQUESTS = 2000;

    /** Sets every key that the benchmark will use. */
    public void load(int port) {
        String value = "x".repeat(valueBytes);
        try (Client client = new Client(port)) {
            for (int first = 0; first < keys; first += 10_000) {
                assertThat(client.pipeline(IntStream.range(first, Math.min(keys, first + 10_000))
                                .mapToObj(i -> List.of("SET", String.format("key:%012d", i), value))
                                .toList()))
                        .containsOnly(Client.OK);
            }
        }
    }

    /** Requests a second, over about this long. */
    public double rate(int port, Duration length) {
        double estimate = run(port, Math.max(PROBE_REQUESTS, 10 * clients * depth));
        return run(port, Math.max(PROBE_REQUESTS, (long) (estimate * length.toMillis() / 2000)));
    }

    private double run(int port, long requests) {
        String csv = ServerProcess.run(("redis-benchmark -h 127.0.0.1 -t set,get --csv -p " + port + " -d " + valueBytes
                        + " -r " + keys + " -c " + clients + " -P " + depth + " -n " + requests)
                .split(" "));
        return 2
                / csv.replace("\"", "")
                        .lines()
                        .filter(line -> line.matches("(SET|GET),.*"))
                        .mapToDouble(line -> 1 / Double.parseDouble(line.split(",")[1]))
                        .sum();
    }
}
