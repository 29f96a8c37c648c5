package org.oblivium.proxy.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;

/** The requests of one kind of workload. Each is appended to a buffer, and gives the shape that its reply must have. */
interface Mix {
    static Mix of(Workload workload) {
        return switch (workload.name()) {
            case Workload.QUEUE -> new JobQueue(workload);
            case Workload.LEADERBOARD -> new Leaderboard(workload);
            default -> new Requests(workload);
        };
    }

    /** The number of requests that fill the server before a run. */
    int loadCount();

    /** Appends the request with this number among those that fill the server. */
    long load(int number, ByteBuffer out);

    /** Appends a client's next request. */
    long next(int client, ByteBuffer out);

    /** A bound on the length of a request. */
    int maxRequestBytes();

    static byte[] encode(String... words) {
        StringBuilder request = new StringBuilder("*" + words.length + "\r\n");
        for (String word : words) {
            request.append('$')
                    .append(word.length())
                    .append("\r\n")
                    .append(word)
                    .append("\r\n");
        }
        return request.toString().getBytes(US_ASCII);
    }

    /** Appends a request whose last word ends in zeros, and writes {@code number} over them. */
    static void append(byte[] template, int number, ByteBuffer out) {
        int digit = out.put(template).position() - "0\r\n".length();
        for (int rest = number; rest > 0; rest /= 10) {
            out.put(digit--, (byte) ('0' + rest % 10));
        }
    }
}
